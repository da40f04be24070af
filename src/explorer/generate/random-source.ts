import type { Random } from "fast-check";

/** Small choices, drawn from fast-check's generator. */
export class RandomSource {
  constructor(private readonly random: Random) {}

  below(count: number): number {
    return this.random.nextInt(0, count - 1);
  }

  percent(chance: number): boolean {
    return this.below(100) < chance;
  }

  oneOf<Item>(items: readonly Item[]): Item {
    return items[this.below(items.length)];
  }

  shuffled<Item>(items: readonly Item[]): Item[] {
    const result = [...items];
    for (let i = result.length - 1; i > 0; i--) {
      const j = this.below(i + 1);
      [result[i], result[j]] = [result[j], result[i]];
    }
    return result;
  }
}
