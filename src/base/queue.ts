/**
 * First in, first out, and any item may leave early. An item may be added only once. A plain `Set` would do,
 * but finding its first item means stepping over all that were deleted, which is quadratic in a long queue.
 */
export class Queue<Item extends object> extends Set<Item> {
  readonly #cursor = this.values();
  #first: Item | undefined;

  get first(): Item | undefined {
    // An iterator that has run out stays that way, so it is never advanced past the last item.
    if (this.size === 0) return undefined;
    if (!this.#first || !this.has(this.#first)) this.#first = this.#cursor.next().value;
    return this.#first;
  }
}
