// No bundle holds this file: `built.ts` leaves it out.
import leven from 'leven';

const plain = (word: string): string => word.toLowerCase().replace(/[$_ -]/g, '');

/** The word that `written` most likely misspells, if any is near enough. */
export function nearestWord(written: string, words: readonly string[]): string | undefined {
  const given = plain(written);
  const isShuffled = (word: string): boolean => Array.from(word).sort().join() === Array.from(given).sort().join();
  const near = words
    .map((word) => ({ word, edits: leven(given, plain(word)) }))
    .filter(({ word, edits }) => {
      if (edits === 0 || (edits === 2 && isShuffled(plain(word)))) return true;
      return plain(word).length > 3 && edits <= (given.length > 5 ? 2 : 1);
    });
  return near.sort((a, b) => a.edits - b.edits)[0]?.word;
}

/** The key that was most likely meant: a near spelling, or a longer or shorter form of the same word. */
export function likelyMeant(written: string, keys: readonly string[]): string | undefined {
  const given = plain(written);
  return nearestWord(written, keys) ?? keys.find((key) => plain(key).includes(given) || given.includes(plain(key)));
}
