import assert from 'node:assert/strict';

/** What one player has asked for and been promised. Its checks throw when the game's data says otherwise. */
export class Ledger {
  /** Purchases and gifts that were acknowledged. */
  promises = 0;
  #known = { total: 0, last: undefined };
  #lastItem = 0;
  #lastGift = 0;
  #gifts = [];

  nextItem = () => ++this.#lastItem;
  nextGift = () => ++this.#lastGift;

  /** The bag must go on from the last one that was acknowledged. Later purchases may be missing, but never twice there. */
  checkBag({ coins, total, latest }) {
    const { total: knownTotal, last = 0 } = this.#known;
    const said = `${total} items ending in ${latest.slice(-8)}, after ${knownTotal} ending in ${last} were acknowledged`;
    assert(coins === BigInt(-total), `Half of a purchase was saved: ${coins} coins for ${total} items`);
    assert(
      latest.every((item, at) => item > (latest[at - 1] ?? 0) && item <= this.#lastItem),
      `Duplicated: ${said}`,
    );
    const added = latest.filter((item) => item > last).length;
    assert(total === knownTotal + added && (last === 0 || latest.includes(last)), `Lost: ${said}`);
  }

  acknowledgeBag(bag) {
    try {
      this.checkBag(bag);
    } finally {
      // One fault is told once.
      this.#known = { total: bag.total, last: bag.latest.at(-1) };
      this.promises++;
    }
  }

  acknowledgeGift(gift) {
    this.#gifts.push(gift);
    this.promises++;
  }

  /** Takes the mail of whoever this player gives to. */
  checkGifts(received) {
    assert(new Set(received).size === received.length, `Duplicated: a gift in ${received}`);
    const missing = this.#gifts.filter((gift) => !received.includes(gift));
    assert(missing.length === 0, `Lost: the gifts ${missing}`);
  }
}
