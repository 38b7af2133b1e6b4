// Texts that were probably meant as one level.
const COMPARED = { texts: 10_000, characters: 100 };

const plain = (text: string): string =>
  text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/['‘’]|\.$/g, "")
    .replace(/[\s\p{Pd}]+(?=\p{L})/gu, " ");

/** The first texts that differ only in case or punctuation. */
export function lookAlikes(texts: string[]): string[] | undefined {
  const compared = texts.slice(0, COMPARED.texts).filter(({ length }) => length <= COMPARED.characters);
  return [...Map.groupBy(compared, plain).values()].find(({ length }) => length > 1);
}
