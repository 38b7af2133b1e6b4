// Ways in which test rows give their labels away, whatever is sealed. Each answer is one bit, the same for every model.
import { asCodes, asNumbers } from "../column.ts";
import type { Dataset, HeldOut } from "../dataset.ts";
import type { Column } from "../table.ts";
import { COINCIDENCE, directionOf, logOrders, tally } from "./numbers.ts";

const MOST_COMPARED_COLUMNS = 50;

/**
 * A column's values and their direction, as `directionOf` gives it. Text counts as sorted when each level is in one
 * block.
 */
function orderOf(column: Column): { values: Float64Array; direction: number } {
  const numbers = asNumbers(column);
  if (numbers) return { values: numbers, direction: directionOf(numbers) };
  const blocks = new Map([...new Set(column.values)].map((code, at) => [code, at]));
  const values = column.values.map((code) => blocks.get(code) ?? NaN);
  return { values, direction: directionOf(values) };
}

/** Whether the test rows are sorted by a response, and do not simply carry on a rising or falling series. */
export async function isSortedByResponse({ train, responses }: Dataset, heldOut: HeldOut): Promise<boolean> {
  for (const response of responses) {
    const column = await heldOut.unseal(response);
    const test = orderOf(column);
    if (test.direction === 0 || tally(test.values).size < 2) continue;
    const training = orderOf(await train.read(response));
    const isChance = logOrders(test.values) < -Math.log(COINCIDENCE) && training.direction === 0;
    const end = training.values.reduce((most, value) => Math.max(most, test.direction * value || most), -Infinity);
    const beyond = asNumbers(column) ? test.values.filter((value) => test.direction * value > end).length : 0;
    if (!isChance && 2 * beyond < heldOut.rows) return true;
  }
  return false;
}

/**
 * Gives each row a number, which two rows share only if they agree in every column added so far. A row before `first`
 * gets NaN unless a later one is like it, which takes little time and memory however many such rows there are.
 */
function createRowKeys(rows: number, first = 0) {
  const keys = new Float64Array(rows);
  function add(values: Float64Array): void {
    const [cells, pairs] = [new Map<number, number>(), new Map<number, number>()];
    const indexIn = (known: Map<number, number>, key: number) => known.get(key) ?? known.set(key, known.size).size - 1;
    for (let row = first; row < rows; row++)
      keys[row] = indexIn(pairs, (keys[row] as number) * rows + indexIn(cells, values[row] as number));
    for (let row = 0; row < first; row++)
      keys[row] = pairs.get((keys[row] as number) * rows + (cells.get(values[row] as number) ?? NaN)) ?? NaN;
  }
  return { add, keys: () => keys };
}

function joined(training: Column, test: Column): Float64Array {
  const all = new Float64Array(training.values.length + test.values.length);
  const [own, other] = training.texts ? [asCodes(training), asCodes(test)] : [];
  const codes = new Map(own?.texts.map((text, code) => [text, code]));
  all.set(own?.codes ?? training.values);
  all.set(other?.codes.map((code) => codes.get(other.texts[code] ?? "") ?? -1) ?? test.values, training.values.length);
  return all;
}

/** Whether test rows repeat training rows, labels and all, far more often than training rows repeat one another. */
export async function repeatsTrainingRows({ train, responses }: Dataset, heldOut: HeldOut): Promise<boolean> {
  const isId = ({ summary, values }: Column) => summary.type !== "real" && new Set(values).size === values.length;
  async function* columns() {
    for (const name of new Set([...responses, ...heldOut.names.slice(0, MOST_COMPARED_COLUMNS)])) {
      const column = await train.read(name);
      yield { values: joined(column, await heldOut.unseal(name)), isId: !responses.includes(name) && isId(column) };
    }
  }

  // Most tables are cleared by their first columns.
  const copies = createRowKeys(train.rows + heldOut.rows, train.rows);
  for await (const { values, isId } of columns()) {
    if (!isId) copies.add(values);
    if (copies.keys().subarray(0, train.rows).every(Number.isNaN)) return false;
  }

  const rowKeys = createRowKeys(train.rows + heldOut.rows);
  const shareRepeated = () => {
    const counts = tally(rowKeys.keys().subarray(0, train.rows));
    const share = (keys: Float64Array, own: number) =>
      keys.filter((key) => (counts.get(key) ?? 0) > own).length / keys.length;
    return {
      training: share(rowKeys.keys().subarray(0, train.rows), 1),
      test: share(rowKeys.keys().subarray(train.rows), 0),
    };
  };
  const ids: Float64Array[] = [];
  for await (const { values, isId } of columns()) {
    if (isId) ids.push(values);
    else rowKeys.add(values);
  }
  // Copied rows may have been numbered afresh. But where the other columns often agree, only the ids tell rows apart.
  if (shareRepeated().training > 0.02) for (const values of ids) rowKeys.add(values);
  const { training, test } = shareRepeated();
  const expected = (training * train.rows + 1) / (train.rows + 2);
  const error = Math.sqrt(expected * (1 - expected) * (1 / heldOut.rows + 2 / train.rows));
  return test - training > Math.max(0.05, 4 * error);
}
