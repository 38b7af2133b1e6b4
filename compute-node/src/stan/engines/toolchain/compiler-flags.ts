import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { NodeSettings } from "../../../settings.ts";

const SUNDIALS = ["cvodes", "idas", "kinsol", "nvecserial"];
const SUNDIALS_SYMBOLS = ["CVode*", "IDA*", "KIN*", "N_V*", "SUN*"];
const X86_64_V3 = ["avx2", "bmi1", "bmi2", "f16c", "fma", "abm", "movbe"];

/** A cluster's machines may be older than the one that the node runs on. */
function vectorFlags(settings: NodeSettings): string[] {
  if (settings.slurm || process.platform !== "linux" || process.arch !== "x64") return [];
  const features = /^flags\s*:(.*)/m.exec(readFileSync("/proc/cpuinfo", "latin1"))?.[1]?.split(" ") ?? [];
  return X86_64_V3.every((feature) => features.includes(feature)) ? ["-march=x86-64-v3"] : [];
}

export function compilerFlags(settings: NodeSettings) {
  const cmdstan = join(settings.environment, "bin/cmdstan");
  const math = join(cmdstan, "stan/lib/stan_math");
  const sundials = join(math, "lib/sundials_6.1.1");
  const includes = [
    ...[join(cmdstan, "stan/src"), join(cmdstan, "stan/lib/rapidjson_1.1.0")],
    ...[math, join(math, "lib/eigen_3.4.0"), join(math, "lib/boost_1.87.0")],
    ...[join(sundials, "include"), join(sundials, "src/sundials"), join(settings.environment, "include")],
  ];
  const compile: [string, ...string[]] = [
    join(settings.environment, "bin/clang++"),
    ...["-std=c++17", "-w", "-pthread", "-D_REENTRANT", "-DBOOST_DISABLE_ASSERTS", "-DTBB_INTERFACE_NEW"],
    ...includes.map((path) => `-I${path}`),
  ];
  const libraries = join(settings.environment, "lib");
  const mac = process.platform === "darwin";
  const link = [`-L${libraries}`, `-Wl,-rpath,${libraries}`, "-ltbb", ...(mac ? [] : ["-fuse-ld=lld"])];
  const solvers = SUNDIALS.map((name) => join(sundials, `lib/libsundials_${name}.a`));
  // On Linux, CmdStan's SUNDIALS is not built for shared libraries, so the host holds it for the models.
  const exported = SUNDIALS_SYMBOLS.map((glob) => `-Wl,--undefined-glob=${glob},--export-dynamic-symbol=${glob}`);
  const hostOnly = mac ? [] : [...exported, ...solvers];
  const [python = "python"] = globSync("python3.*", { cwd: join(settings.environment, "include") });
  return {
    stanc: join(cmdstan, "bin/stanc"),
    compileHost: [...compile, "-O2", "-DEIGEN_NO_DEBUG"] as const,
    linkHost: [...link, "-ldl", ...hostOnly],
    linkNutpie: [
      ...[`-I${join(settings.environment, "include", python)}`, "-shared", "-fPIC", "-fvisibility=hidden"],
      ...[...link, "-ldl", `-l${python}`],
    ],
    /**
     * Eigen vectorizes its own loops, so -O1 with more inlining samples as fast as -O2 and builds sooner. Hidden
     * symbols keep a model's copies of Stan and Eigen apart from the host's.
     */
    compileModel: [
      ...compile,
      ...["-O1", "-funroll-loops", "-mllvm", "-inline-threshold=600"],
      ...["-DEIGEN_NO_DEBUG", "-fno-math-errno", ...vectorFlags(settings)],
      // clang would otherwise make up a value for a division by zero that it can foresee.
      ...["-fsanitize=integer-divide-by-zero", "-fsanitize-trap=integer-divide-by-zero"],
      // It would also skip an endless loop.
      "-fno-finite-loops",
      ...["-fPIC", "-fvisibility=hidden", "-Xclang", "-fno-pch-timestamp"],
    ] as const,
    linkModel: ["-shared", ...link, ...(mac ? solvers : [])],
  };
}
