// What the players have been promised. Each check throws when the game's data says otherwise.
import assert from 'node:assert/strict';

/** The lines that one hero has written. */
export class Diary {
  #known = { total: 0, last: undefined };
  #lastLine = 0;

  nextLine = () => ++this.#lastLine;

  /** It must go on from the last save that was acknowledged. Later lines may be missing, but never twice there. */
  check({ ink, total, latest }) {
    const { total: knownTotal, last = 0 } = this.#known;
    const said = `${total} lines ending in ${latest.slice(-8)}, after ${knownTotal} ending in ${last} were acknowledged`;
    assert(ink === total, `Half of a change was saved: ink for ${ink} lines, and ${total} lines`);
    assert(
      latest.every((line, at) => line > (latest[at - 1] ?? 0) && line <= this.#lastLine),
      `Duplicated: ${said}`,
    );
    const added = latest.filter((line) => line > last).length;
    assert(total === knownTotal + added && (last === 0 || latest.includes(last)), `Lost: ${said}`);
  }

  acknowledge(saved) {
    try {
      this.check(saved);
    } finally {
      // One fault is told once.
      this.#known = { total: saved.total, last: saved.latest.at(-1) };
    }
  }
}

/** The letters to one hero. A letter's text is its number. */
export class Mailbox {
  #sent = 0;
  #acknowledged = [];
  /** Those that the hero has taken, or may have. A kill brings them back until that is saved. */
  #taken = new Set();
  /** Those that a save has shown to be gone for good. */
  #gone = new Set();
  #mayTakeUnseen = false;

  nextLetter = () => String(++this.#sent);
  acknowledge = (letter) => this.#acknowledged.push(letter);

  /** With no letters, the call got no answer, and may take any that is sent before the hero's next save. */
  take(letters) {
    this.#mayTakeUnseen ||= !letters;
    for (const letter of letters ?? []) this.#taken.add(letter);
  }

  /** Gives a check of the saved letters. Call it before asking for them, since later letters may not be among them. */
  expect() {
    const due = [...this.#acknowledged];
    return (saved) => {
      if (this.#mayTakeUnseen) this.take(Array.from({ length: this.#sent }, (_, at) => String(at + 1)));
      this.#mayTakeUnseen = false;
      const doubled = saved.filter((letter, at) => this.#gone.has(letter) || saved.indexOf(letter) < at);
      const absent = due.filter((letter) => !saved.includes(letter) && !this.#gone.has(letter));
      for (const letter of absent) this.#gone.add(letter);
      // One that is there after a save has not been taken after all.
      for (const letter of saved) this.#taken.delete(letter);
      const lost = absent.filter((letter) => !this.#taken.has(letter));
      assert(doubled.length === 0, `Duplicated: the letters ${doubled}`);
      assert(lost.length === 0, `Lost: the letters ${lost}`);
    };
  }
}

/** Each monster of the RPG's table drops its gold and its item together. */
const LOOT = { sword: 0, tail: 5, pelt: 20, claw: 60, bone: 50, crown: 500 };

/** Every hero began with 100 gold, a sword and a rating of 1500. Loot adds to that, and all else only moves it. */
export function checkTotals(heroes, guilds) {
  const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
  const items = heroes.flatMap(({ items }) => items);
  const purses = [...heroes, ...heroes.flatMap(({ letters }) => letters)].map(({ gold }) => gold);
  const gold = sum(purses) + sum(guilds.map(({ bank }) => bank));
  const totals = {
    swords: [items.filter((item) => item === 'sword').length, heroes.length],
    gold: [gold, 100 * heroes.length + sum(items.map((item) => LOOT[item]))],
    ratings: [sum(heroes.map(({ rating }) => rating)), 1500 * heroes.length],
  };
  for (const [what, [found, due]] of Object.entries(totals))
    assert(found === due, `The sum of all ${what} is ${found}, and should be ${due}`);
}
