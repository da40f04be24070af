/** Copies and fills, as plain accesses of whole words. */
import { notModelled } from "../../syntax/diagnostic.js";
import type { Thread } from "../program/thread.js";
import { add, concat, trunc } from "../values/integer.js";
import { constant, type Value } from "../values/value.js";

const longestCopy = 1 << 16;

/** The offsets and sizes of the aligned words, of at most 8 bytes, that make up a stretch of memory. */
export function wordsOf(thread: Thread, start: Value, length: Value): { offset: Value; size: number }[] {
  const address = Number(thread.resolve(start));
  const total = Number(thread.resolve(length));
  if (total > longestCopy) throw notModelled(`a copy or fill of more than ${longestCopy} bytes`);
  const words: { offset: Value; size: number }[] = [];
  for (let offset = 0; offset < total; offset += words[words.length - 1].size) {
    const size = [8, 4, 2].find((bytes) => offset + bytes <= total && (address + offset) % bytes === 0) ?? 1;
    words.push({ offset: constant(start.width, offset), size });
  }
  return words;
}

export function copyMemory(thread: Thread, to: Value, from: Value, length: Value): Value {
  const words = wordsOf(thread, to, length);
  const values = words.map(({ offset, size }) => thread.read(add(from, offset), size));
  for (const [i, { offset }] of words.entries()) thread.write(add(to, offset), values[i]);
  return to;
}

export function fillMemory(thread: Thread, to: Value, byte: Value, length: Value): Value {
  for (const { offset, size } of wordsOf(thread, to, length)) {
    let value = trunc(byte, 8);
    while (value.width < 8 * size) value = concat(value, value);
    thread.write(add(to, offset), value);
  }
  return to;
}
