// The page on which a student joins or leaves a room.

import * as progress from "./progress-store.js";
import { waitingNicknames } from "./put-aside.js";
import { attempt, onClick, onSubmit } from "./room-calls.js";
import { askRoom, follow, handOver, join, leave, load, postUnsent, takeBack, unsent, watch } from "./room-member.js";

const TAKEN = 409;
const query = new URLSearchParams(location.search);
const fields = document.querySelector("#join").elements;
let invitedTo = query.get("room") ?? "";

const earlierAnswers = (state) => [...progress.load().answers].filter(([id, answer]) => unsent(state, id, answer).length);

function offerToBringBack(nickname) {
  const bring = () => {
    const { member } = load();
    if (member && !confirm(`Hand this device to ${nickname}? ${member.nickname} leaves the room, and needs the return code ${member.return_code} to join again.`)) return;
    takeBack(nickname);
    document.querySelector("#trouble").textContent = `The work of ${nickname} is back. A room gets their new answers only once they join it again.`;
  };
  return Object.assign(document.createElement("button"), { type: "button", textContent: nickname, onclick: () => attempt(bring) });
}

watch((state) => {
  document.querySelector("#put-aside").hidden = !waitingNicknames().length;
  document.querySelector("#put-aside span").replaceChildren(...waitingNicknames().map(offerToBringBack));
  const { member, notice } = state;
  const { length } = earlierAnswers(state);
  document.querySelector("#earlier").hidden = !length;
  document.querySelector("#earlier span").textContent = `This browser holds ${length} answer${length > 1 ? "s" : ""} that the room does not have.`;
  if (notice) document.querySelector("#trouble").textContent = notice;
  const inside = Boolean(member) && ["", member.code].includes(invitedTo.toUpperCase());
  document.querySelector("#joined").hidden = !inside;
  document.querySelector("#joining").hidden = inside;
  for (const slot of inside ? document.querySelectorAll("[data-member]") : []) slot.textContent = member[slot.dataset.member];
});
fields.code.value = invitedTo;
(invitedTo ? fields.nickname : fields.code).focus();
if (!document.querySelector("#joined").hidden) attempt(askRoom);

function askForReturnCode(asking) {
  document.querySelector("#where-from").hidden = !asking;
  const box = document.querySelector("#join .returning");
  if (!asking) box?.remove();
  else if (!box) document.querySelector("#join button").before(document.querySelector("#returning").content.cloneNode(true));
}

onSubmit("#join", async (typed) => {
  await join({ ...typed, key: query.get("key") ?? "" }).catch((error) => {
    if (error.status === TAKEN) askForReturnCode(true);
    throw error;
  });
  askForReturnCode(false);
  fields.nickname.value = "";
  invitedTo = "";
  history.replaceState(null, "", "join");
  dispatchEvent(new Event("mrf:room"));
  document.querySelector("#joined h1").focus();
});
onClick("#follow", follow);
onClick("#leave", leave);
onClick("#hand-over", handOver);
onClick("#earlier button", () => {
  for (const [question, answer] of earlierAnswers(load())) postUnsent(question, answer);
});
