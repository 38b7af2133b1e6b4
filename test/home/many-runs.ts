// Fills a stopped instance with copies of one real run, since fitting thousands would take hours.
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { databasesIn } from "../../cli/local/worker-storage.ts";

function open(stateDir, folder) {
  const path = databasesIn(stateDir).find((each) => each.includes(folder) && !each.endsWith("metadata.sqlite"));
  return new DatabaseSync(join(stateDir, path));
}

/** The run must be its history's last. The copies have the notes `model 1`, `model 2` and so on. They share the run's files, so delete none of them. */
export function copyRun(stateDir, { run_id, notes, iter }, copies) {
  const rewrite = (text, number) =>
    text
      .replaceAll(run_id, number.toString(16).padStart(12, "0"))
      .replaceAll(notes, `model ${number}`)
      .replace(`"iter":${iter},`, `"iter":${number + iter},`);

  function copyRows(database, table, where, changes = () => ({})) {
    database.exec("BEGIN");
    for (const row of database.prepare(`SELECT * FROM ${table} WHERE instr(${where}, ?)`).all(run_id)) {
      const insert = database.prepare(`INSERT INTO ${table} VALUES (${Object.keys(row).map(() => "?")})`);
      for (let number = 1; number <= copies; number++) {
        const values = Object.values({ ...row, ...changes(number) });
        insert.run(...values.map((value) => (typeof value === "string" ? rewrite(value, number) : value)));
      }
    }
    database.exec("COMMIT");
  }

  using hub = open(stateDir, "-Hub/");
  using bucket = open(stateDir, "-R2BucketObject/");
  copyRows(hub, "runs", "id", () => ({ serial: null }));
  copyRows(hub, "evaluations", "entry", (number) => ({ iter: number + iter }));
  hub.prepare("UPDATE evaluation_counts SET entries = ?").run(copies + iter);
  copyRows(bucket, "_mf_objects", "key");
}
