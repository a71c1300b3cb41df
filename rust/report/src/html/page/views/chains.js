// The worst chains: a thread waits for one that is itself blocked, and so on to the root cause.

import { page } from "../data.js";
import { button, h } from "../dom.js";
import { duration, percent } from "../format.js";
import { isFiltered } from "../headline.js";
import { chainSteps, codeName, isPlaceholder, plainName } from "../labels.js";
import { weightOf } from "../query.js";
import { update, withFilter } from "../state.js";
import { emptyView, firstOf } from "../widgets.js";

/** @param {import("../query.js").Group} chain */
function endsInDeadlock({ label }) {
  return page.nodes.line[label] > 0;
}

/**
 * The last thread may not have let go, so its line is only where it was seen to hold the lock.
 * @param {{thread: string, line: string, lock: string | undefined}} step
 * @param {boolean} isDeadlock
 */
function stepInWords({ thread, line, lock }, isDeadlock) {
  if (thread === "[handoff]") return ["Nobody: that lock was free, and its waiter not yet running"];
  if (line === "[leaked]") return [plainName(thread), " took it, and never gave it back"];
  const at = isPlaceholder(line) ? [] : [" at ", codeName(line)];
  if (lock !== undefined) return [plainName(thread), " waited for ", codeName(lock), ...at];
  return [plainName(thread), " held it", ...at, isDeadlock && ", and was stuck in the deadlock itself"];
}

/**
 * @param {import("../sources.js").Source} source
 * @param {import("../query.js").Group} chain
 * @param {number} whole
 */
function chainCard(source, chain, whole) {
  const end = endsInDeadlock(chain) ? "Deadlock" : "Root cause";
  const steps = chainSteps(chain.label).map((step, index) => {
    const [side, role] =
      index === 0 ? ["waiter", "Waiter"] : step.lock === undefined ? ["root", end] : ["owner", "Its owner"];
    return h("li", side, h("span", "role", role), h("span", "", stepInWords(step, endsInDeadlock(chain))));
  });
  const show = () => update({ ...withFilter(source.name, chain), view: "flames", side: "root-owner-stack" });
  return h(
    "article",
    "card chain",
    h("ol", "compact", steps),
    h(
      "div",
      "aside",
      h(
        "span",
        "amount",
        h("strong", { "data-value": chain.weight }, duration(chain.weight)),
        " ",
        h("span", "quiet", percent(chain.weight, whole)),
      ),
      button(`chain ${chain.label}`, { class: "link" }, show, "Flame graphs"),
    ),
  );
}

/**
 * @param {import("../sources.js").Source} source
 * @param {import("../query.js").Group} selection
 */
export function chainsView(source, selection) {
  const chains = selection.by("chain").filter(({ label }) => chainSteps(label).length > 0);
  const isPart = isFiltered(source) || page.filters !== null;
  if (chains.length === 0) {
    const where = isPart ? "In the waits that pass the filters" : "In this trace";
    return [emptyView("No chains", `${where}, no owner was seen to be blocked itself.`)];
  }
  const { shown, more } = firstOf("more-chains", chains, 10, "more chain");
  const [time, share] = [duration(weightOf(chains)), percent(weightOf(chains), selection.weight)];
  const whole = isPart ? "what passes the filters" : "all blocked time";
  const remedy = chains.every(endsInDeadlock)
    ? "A deadlock has no root cause: take its locks in one order."
    : "Where a chain has a root cause, the fix belongs there.";
  return [
    h("div", "controls", h("p", "quiet", `For ${time}, ${share} of ${whole}, the owner was itself blocked. ${remedy}`)),
    ...shown.map((chain) => chainCard(source, chain, selection.weight)),
    more && h("p", "rest", more),
  ];
}
