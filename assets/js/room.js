// On every page of the course: sends a member's answers to their room, and shows whether they have arrived.

import { watch as watchProgress } from "./progress-store.js";
import { savedAnswer, startAfresh } from "./questions-form.js";
import { follow, load, post, postUnsent, send, unsent, update, watch } from "./room-member.js";

const make = (tag, properties, ...children) => {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
};
const button = (text, onclick) => make("button", { type: "button", onclick }, text);
const notify = (notice) => update((state) => (state.notice = notice));

const status = make("span", { role: "status" });
const toQuestion = button("Class’s question", () => follow().then(() => notify(""), ({ message }) => notify(message)));
const dismiss = button("Dismiss", () => notify(""));
const badge = make("aside", { id: "room-badge", ariaLabel: "Your room" }, status, dismiss, toQuestion);

function drawBadge({ member, outbox, saved, notice }) {
  const waiting = outbox.length && `${outbox.length} ${outbox.length > 1 ? "answers" : "answer"} waiting to be sent`;
  const words = notice || waiting || (member && `${member.nickname} · ${saved.length ? `${saved.length} saved` : `room ${member.code}`}`);
  if (status.textContent !== words) status.textContent = words;
  badge.hidden = !words;
  badge.classList.toggle("unsettled", Boolean(notice || waiting));
  dismiss.hidden = !notice;
  toQuestion.hidden = !member || Boolean(notice);
}

/** An answer from before joining may be this student's, or that of whoever had the device before. */
function offerEarlierAnswer(form, state) {
  const { question } = form.dataset;
  const [offer, wanted] = [form.querySelector(".room-offer"), state.member && unsent(state, question, savedAnswer(form)).length];
  if (!wanted) return offer?.remove();
  if (offer) return;
  const sendIt = button("Send it to the room", () => postUnsent(question, savedAnswer(form)));
  const disown = button("Not mine", () => startAfresh(form, { sameReader: false }));
  form.append(make("p", { className: "room-offer" }, "This browser already holds this answer. ", sendIt, " ", disown));
}

// Before it is judged, so that the room gets it though the connection drops and the reader moves on.
document.addEventListener("mrf:submitted", ({ detail }) => load().member && post(detail, document.querySelector("h1")?.textContent));
if (!document.body.classList.contains("rooms")) {
  document.querySelector(".bar").after(badge);
  watch(drawBadge);
  const offerAll = () => document.querySelectorAll("form.question").forEach((form) => offerEarlierAnswer(form, load()));
  watch(offerAll);
  watchProgress(offerAll);
  document.addEventListener("mrf:question", ({ target }) => offerEarlierAnswer(target, load()));
}
watch(send); // whichever tab is still open sends what a closed one left
