// A small package index in a folder, of wheels that are built here.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { environmentPrefix } from "../support/product.ts";

const BUILD = `
import json, pathlib, sys, tarfile, io, zipfile
root = pathlib.Path(sys.argv[1])
for each in json.load(sys.stdin):
    name, version = each["name"], each["version"]
    folder = root / name.replace("_", "-")
    folder.mkdir(parents=True, exist_ok=True)
    if each.get("sourceOnly"):
        with tarfile.open(folder / f"{name}-{version}.tar.gz", "w:gz") as archive:
            entry = tarfile.TarInfo(f"{name}-{version}/setup.py")
            entry.size = len(each["sourceOnly"])
            archive.addfile(entry, io.BytesIO(each["sourceOnly"].encode()))
    else:
        info = f"{name}-{version}.dist-info"
        needs = "".join(f"Requires-Dist: {need}\\n" for need in each.get("needs", []))
        files = {
            f"{name}/__init__.py": f"VERSION = {version!r}\\n" + each.get("code", ""),
            **each.get("files", {}),
            f"{info}/METADATA": f"Metadata-Version: 2.1\\nName: {name}\\nVersion: {version}\\n{needs}",
            f"{info}/WHEEL": "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n",
        }
        files[f"{info}/RECORD"] = "".join(f"{path},,\\n" for path in [*files, f"{info}/RECORD"])
        with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
            for path, text in files.items():
                wheel.writestr(path, text)
    links = [f'<a href="{file.name}">{file.name}</a>' for file in folder.iterdir() if file.suffix != ".html"]
    (folder / "index.html").write_text("".join(links))
`;

/** Returns the variables that make uv use this index and no other. */
export function buildIndex(folder, packages) {
  execFileSync(join(environmentPrefix, "bin/python"), ["-c", BUILD, folder], { input: JSON.stringify(packages) });
  return { ...process.env, UV_DEFAULT_INDEX: pathToFileURL(folder).href };
}
