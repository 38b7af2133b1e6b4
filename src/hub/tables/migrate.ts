export interface Table {
  name: string;
  /** SQL scripts, oldest first. One that has been released is never edited: add another. */
  migrations: string[];
}

/** Brings each table to its latest version, and refuses storage that a later release has written. */
export function migrate(storage: DurableObjectStorage, tables: Table[]): void {
  const { sql } = storage;
  storage.transactionSync(() => {
    sql.exec("CREATE TABLE IF NOT EXISTS table_versions (name TEXT PRIMARY KEY, version INTEGER NOT NULL)");
    const stored = sql.exec<{ name: string; version: number }>("SELECT * FROM table_versions").toArray();
    for (const { name, migrations } of tables) {
      const version = stored.find((row) => row.name === name)?.version ?? 0;
      if (version > migrations.length) {
        throw new Error(
          `The stored table ${name} is at version ${version}, which a later Fermiac wrote. Upgrade Fermiac.`,
        );
      }
      if (version === migrations.length) continue;
      for (const script of migrations.slice(version)) sql.exec(script);
      sql.exec("INSERT OR REPLACE INTO table_versions VALUES (?, ?)", name, migrations.length);
    }
  });
}
