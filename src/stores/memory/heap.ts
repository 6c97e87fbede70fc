/** A binary heap whose first item is the one that comes `before` all others. */
export class Heap<Item> {
  readonly #items: Item[] = [];

  constructor(private readonly before: (a: Item, b: Item) => boolean) {}

  peek(): Item | undefined {
    return this.#items[0];
  }

  push(item: Item): void {
    let index = this.#items.push(item) - 1;
    while (index > 0 && this.#swapIfBefore(index, (index - 1) >> 1)) index = (index - 1) >> 1;
  }

  dropFirst(): void {
    const last = this.#items.pop();
    if (last === undefined || this.#items.length === 0) return;
    this.#items[0] = last;
    for (let index = 0; ; ) {
      const left = 2 * index + 1;
      const child = this.#isBefore(left + 1, left) ? left + 1 : left;
      if (!this.#swapIfBefore(child, index)) return;
      index = child;
    }
  }

  #isBefore(a: number, b: number): boolean {
    return a < this.#items.length && this.before(this.#items[a] as Item, this.#items[b] as Item);
  }

  #swapIfBefore(a: number, b: number): boolean {
    if (!this.#isBefore(a, b)) return false;
    [this.#items[a], this.#items[b]] = [this.#items[b] as Item, this.#items[a] as Item];
    return true;
  }
}
