// The worst chains: a thread waits for one that is itself blocked, and so on to the root cause.

import { button, h } from "../dom.js";
import { duration, percent } from "../format.js";
import { chainSteps, codeName, isPlaceholder, plainName } from "../labels.js";
import { weightOf } from "../query.js";
import { update, withFilter } from "../state.js";
import { emptyView, firstOf } from "../widgets.js";

/** @param {{thread: string, line: string, lock: string | undefined}} step */
function stepInWords({ thread, line, lock }) {
  if (thread === "[handoff]") return ["Nobody: that lock was free, and its waiter not yet running"];
  const at = (/** @type {string} */ words) => (isPlaceholder(line) ? [] : [words, codeName(line)]);
  return [
    plainName(thread),
    ...(lock === undefined ? [" held it", ...at(", and let go at ")] : [" waited for ", codeName(lock), ...at(" at ")]),
  ];
}

/**
 * @param {import("../sources.js").Source} source
 * @param {import("../query.js").Group} chain
 * @param {number} whole
 */
function chainCard(source, chain, whole) {
  const steps = chainSteps(chain.label).map((step, index) => {
    const [side, role] =
      index === 0 ? ["waiter", "Waiter"] : step.lock === undefined ? ["root", "Root cause"] : ["owner", "Its owner"];
    return h("li", side, h("span", "role", role), h("span", "", stepInWords(step)));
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
  if (chains.length === 0)
    return [emptyView("No chains", "No thread was blocked while it held a lock that others waited for.")];
  const { shown, more } = firstOf("more-chains", chains, 10, "more chain");
  const [time, share] = [duration(weightOf(chains)), percent(weightOf(chains), selection.weight)];
  return [
    h(
      "div",
      "controls",
      h("p", "quiet", `For ${time} (${share}), the owner was itself blocked. The fix belongs at the end of the chain.`),
    ),
    ...shown.map((chain) => chainCard(source, chain, selection.weight)),
    more && h("p", "rest", more),
  ];
}
