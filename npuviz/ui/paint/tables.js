// What the front end says about the launch, as plain tables.
import { count, make } from "./dom.js";

export function tablesPanel() {
  const body = make("div", "npuviz-scroll");
  const cells = (tag, texts) => make("tr", "", ...texts.map((text) => make(tag, "", text)));
  const table = ({ title, columns, rows, more }) =>
    make(
      "table",
      "",
      make("caption", "", title, more ? ` (and ${count(more)} more rows)` : ""),
      cells("th", columns),
      ...rows.map((row) => cells("td", row)),
    );
  const paint = ({ tables: { tables } }) =>
    body.replaceChildren(
      ...(tables?.length ? tables.map(table) : [make("p", "npuviz-dim", "This launch has no tables.")]),
    );
  return { element: make("section", "npuviz-pane npuviz-tables", body), painters: [[["tables"], paint]] };
}
