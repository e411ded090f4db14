// Makes a press apply only to what its user saw. A button that has just
// appeared or moved is held for a moment, and a press on it does nothing.
"use strict";

// These change something, or lead to doing so. Other links are never held, so a busy list stays usable.
const guardedButtons = "form[method=post] button, .card a.button:not(.empty *)";
// A person may have been aiming at any of these.
const targets = "a, button, input, select, summary";

// How long a button is held, in ms: where another target has just been, and anywhere else.
const longHold = 3000;
const shortHold = 500;
// A shift of a few pixels misleads nobody.
const slack = 4;

// vacated holds the places that targets have lately left, or may have been covered in.
let vacated = [];
const holds = new WeakMap();

function places() {
  const all = [...document.querySelectorAll(targets)].map((target) => [target, target.getBoundingClientRect()]);
  return new Map(all.filter(([target, box]) => box.width > 0 && target.checkVisibility()));
}

const samePlace = (a, b) => a && b && Math.abs(a.x - b.x) <= slack && Math.abs(a.y - b.y) <= slack;
const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;

// hold makes a button ignore presses for a while. isNew says that it was not on the page before.
function hold(button, duration, isNew) {
  const earlier = holds.get(button);
  const until = Math.max(performance.now() + duration, earlier?.until ?? 0);
  clearTimeout(earlier?.timer);
  const timer = setTimeout(() => {
    holds.delete(button);
    button.removeAttribute("aria-disabled");
  }, until - performance.now());
  holds.set(button, { until, timer, isNew: isNew || earlier?.isNew });
  button.setAttribute("aria-disabled", "true");
}

// guarded runs a change to the page, and holds the buttons that it brings in or moves.
function guarded(change) {
  const before = places();
  change();
  const after = places();
  const now = performance.now();
  vacated = vacated.filter(({ at }) => now - at < longHold);
  const unmoved = [];
  for (const [target, box] of before) {
    if (samePlace(box, after.get(target))) unmoved.push({ target, box });
    else vacated.push({ target, box, at: now });
  }
  const aimedAt = [...vacated, ...unmoved];
  for (const [button, box] of after) {
    if (!button.matches(guardedButtons) || samePlace(box, before.get(button))) continue;
    const tookAPlace = aimedAt.some((other) => other.target !== button && overlap(box, other.box));
    hold(button, tookAPlace ? longHold : shortHold, !before.has(button));
  }
}

function ignore(event) {
  event.preventDefault();
  event.stopPropagation();
}

const changedUnderYou = "Nothing was done, because the page had just changed there. Look again, then press what you want.";

// missedButton reports whether a click hit no target, in a place that a button has just left.
function missedButton({ target: hit, clientX: x, clientY: y }) {
  if (hit.closest(`${targets}, label, textarea`)) return false;
  const point = { left: x, right: x, top: y, bottom: y };
  const now = performance.now();
  return vacated.some(({ target, box, at }) => now - at < longHold && target.matches("button") && overlap(point, box));
}

document.addEventListener("click", (event) => {
  const button = event.target.closest(guardedButtons);
  const byPointer = event.detail > 0;
  if (button && event.detail > 1) return ignore(event); // the second half of a double click
  const held = holds.get(button);
  // The keyboard follows a button that moves, and so is only misled by a new one.
  if (held && (byPointer || held.isNew)) {
    ignore(event);
    return warn(changedUnderYou);
  }
  if (event.detail === 1 && missedButton(event)) return warn(changedUnderYou);
  if (byPointer && event.target.closest("a, button")) {
    sessionStorage.setItem("lastPress", JSON.stringify({ x: event.clientX, y: event.clientY, at: Date.now() }));
  }
}, { capture: true });

// A button that goes while it is pressed down gets no click, so that is told here.
let pressed;
document.addEventListener("pointerdown", (event) => (pressed = event.target.closest(guardedButtons)));
document.addEventListener("pointerup", () => {
  if (pressed && !pressed.isConnected) warn(changedUnderYou);
});

// A press that loaded this page may be repeated on whatever is now in its place.
function holdUnderLastPress() {
  const press = JSON.parse(sessionStorage.getItem("lastPress"));
  const remaining = press ? press.at + longHold - Date.now() : 0;
  const button = remaining > 0 && document.elementFromPoint(press.x, press.y)?.closest(guardedButtons);
  if (button) hold(button, remaining, false);
}
holdUnderLastPress();

// The keyboard.

// ancestorsWithId lists the cards and rows around an element, innermost first.
function ancestorsWithId(element) {
  const parent = element.parentElement?.closest("main [id]");
  return parent ? [parent, ...ancestorsWithId(parent)] : [];
}

// parked is what has the focus because a live update took the focused control away.
let parked;

// parkFocus puts the focus on a card or row, where Enter does nothing and Tab goes on nearby.
function parkFocus(element, unasked) {
  element.tabIndex = -1;
  element.focus({ preventScroll: true });
  parked = unasked ? element : null;
}

// Enter presses a button on keypress, and an update can take the button away after keydown.
document.addEventListener("keypress", (event) => {
  if (event.target === parked && event.key === "Enter") warn(changedUnderYou);
});
