const SLOTS_A_PAGE = 256;
/** The numbers of a slot. Its id lies between the last two in its page's text. */
const [SCORE, SEQUENCE, ID_START, ID_END, NUMBERS] = [0, 1, 2, 3, 4];

interface Page {
  numbers: Float64Array;
  text: Buffer;
  usedBytes: number;
}

const offsetOf = (slot: number) => (slot % SLOTS_A_PAGE) * NUMBERS;

/**
 * Numbered slots that each hold an id and its score. They lie outside the JavaScript heap, where a million objects
 * would make each garbage collection stall the game.
 */
export class ScoreSlots {
  readonly #pages: Page[] = [];
  readonly #freed: number[] = [];
  #count = 0;

  /** Gives a slot for a new id. */
  take(id: string): number {
    const slot = this.#freed.pop() ?? this.#count++;
    const page = this.#pageOf(slot);
    const bytes = Buffer.byteLength(id);
    if (page.usedBytes + bytes > page.text.length) repack(page, bytes);
    page.numbers[offsetOf(slot) + ID_START] = page.usedBytes;
    page.numbers[offsetOf(slot) + ID_END] = page.usedBytes += page.text.write(id, page.usedBytes);
    return slot;
  }

  free(slot: number): void {
    this.#pageOf(slot).numbers.fill(0, offsetOf(slot), offsetOf(slot) + NUMBERS);
    this.#freed.push(slot);
  }

  set(slot: number, score: number, sequence: number): void {
    const { numbers } = this.#pageOf(slot);
    numbers[offsetOf(slot) + SCORE] = score;
    numbers[offsetOf(slot) + SEQUENCE] = sequence;
  }

  id(slot: number): string {
    const { numbers, text } = this.#pageOf(slot);
    return text.toString('utf8', numbers[offsetOf(slot) + ID_START], numbers[offsetOf(slot) + ID_END]);
  }

  score(slot: number): number {
    return this.#pageOf(slot).numbers[offsetOf(slot) + SCORE] ?? 0;
  }

  sequence(slot: number): number {
    return this.#pageOf(slot).numbers[offsetOf(slot) + SEQUENCE] ?? 0;
  }

  #pageOf(slot: number): Page {
    return (this.#pages[Math.floor(slot / SLOTS_A_PAGE)] ??= {
      numbers: new Float64Array(SLOTS_A_PAGE * NUMBERS),
      text: Buffer.alloc(0),
      usedBytes: 0,
    });
  }
}

/** Moves a page's ids to a new text with room for more, and leaves out those of freed slots. */
function repack(page: Page, moreBytes: number): void {
  const { numbers, text } = page;
  let liveBytes = 0;
  for (let at = 0; at < numbers.length; at += NUMBERS)
    liveBytes += (numbers[at + ID_END] ?? 0) - (numbers[at + ID_START] ?? 0);
  page.text = Buffer.alloc(Math.max(4096, 2 * (liveBytes + moreBytes)));
  page.usedBytes = 0;
  for (let at = 0; at < numbers.length; at += NUMBERS) {
    const copied = text.copy(page.text, page.usedBytes, numbers[at + ID_START], numbers[at + ID_END]);
    numbers[at + ID_START] = page.usedBytes;
    numbers[at + ID_END] = page.usedBytes += copied;
  }
}
