// A server's page: the Select button, and a filter over a long list of tools.
import "./selection.js";
import { plural } from "./dom.js";

const filter = document.querySelector("#tool-filter");
filter?.addEventListener("input", () => {
  const words = filter.value.toLowerCase().split(/\s+/);
  const tools = [...document.querySelectorAll("#tool-list > details")];
  for (const tool of tools) tool.hidden = !words.every((word) => tool.textContent.toLowerCase().includes(word));
  const count = tools.filter((tool) => !tool.hidden).length;
  document.querySelector("#tool-status").textContent = filter.value ? `${plural(count, "tool")} found` : "";
});
