// The reader's moves, in the order made. Each is kept until it is answered, so a lost connection loses none.

const MAX_UNANSWERED = 100;
const PIECE = 2 ** 18; // bytes of a file in one packet

export class Moves {
  #queue = [];
  #sent = 0; // how many at the front of the queue are on their way
  #count = 0;
  #transmit = null;

  get pending() {
    return this.#queue.length > 0;
  }

  get holdsFile() {
    return this.#queue.some(({ loading, bytes }) => loading || bytes);
  }

  /** The unanswered moves as plain data, for `restore` on a later page. A file is too large to keep. */
  get record() {
    const kept = this.#queue.filter(({ move, loading, bytes }) => !(move.pointing || loading || bytes));
    return { count: this.#count, queue: kept.map(({ move, source, count }) => ({ move, source, count })) };
  }

  restore({ count, queue }) {
    [this.#count, this.#queue] = [count, [...queue]];
  }

  /** Whether the last move came from this source, and has yet to be answered. */
  endsWith(source) {
    return this.#queue.at(-1)?.source === source;
  }

  /** While the host is behind, `merge(waiting, next)` may make one move of two from the same source. */
  add(move, { source = "", merge = null, file = null } = {}) {
    const last = this.#queue.length > this.#sent && this.#queue.at(-1);
    const merged = last?.source === source && last.merge?.(last.move, move);
    if (merged) {
      last.move = merged;
      return;
    }
    const entry = { move, source, merge, count: ++this.#count, madeAt: performance.now(), loading: Boolean(file) };
    this.#queue.push(entry);
    file
      ?.arrayBuffer()
      .then(
        (buffer) => Object.assign(entry, { bytes: new Uint8Array(buffer) }),
        () => Object.assign(entry, { move: { refusal: "That file could not be read." } }),
      )
      .then(() => {
        entry.loading = false;
        this.#flush();
      });
    this.#flush();
  }

  /** Sends everything unanswered through `transmit(request, bytes)`, or with null holds it. */
  connect(transmit) {
    this.#transmit = transmit;
    this.#sent = 0;
    this.#flush();
  }

  /** Forgets the moves up to number `seen`, and returns them. */
  answered(seen) {
    const done = this.#queue.splice(0, this.#queue.filter(({ count }) => count <= seen).length);
    this.#sent = Math.max(0, this.#sent - done.length);
    this.#flush();
    return done;
  }

  #flush() {
    while (this.#transmit && this.#sent < Math.min(this.#queue.length, MAX_UNANSWERED)) {
      const { move, count, merge, loading, bytes } = this.#queue[this.#sent];
      if (loading || (merge && this.#sent > 0 && this.#sent === this.#queue.length - 1)) return;
      this.#sent++;
      for (let at = 0; bytes && at <= bytes.length; at += PIECE) {
        this.#transmit({ file_size: bytes.length }, bytes.subarray(at, at + PIECE));
      }
      this.#transmit({ move: { ...move, count } });
    }
  }
}

export const latest = (_waiting, next) => next;
