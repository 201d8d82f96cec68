// Builds a Bokeh plot from its description in ui/plot.py, feeds it from frames, and colours it for the theme.

import { css } from "./tones.js";

let loading = null;

/** A Panel page has BokehJS already. Ours fetch it for the first plot, so that other labs open sooner. */
function loadBokeh() {
  loading ??= new Promise((loaded) => {
    if (window.Bokeh) return loaded(true);
    const script = Object.assign(document.createElement("script"), { src: document.body.dataset.bokeh });
    script.onload = () => loaded(window.Bokeh.set_log_level("warn"));
    script.onerror = () => {
      loading = null;
      setTimeout(() => loaded(loadBokeh()), 2000);
    };
    document.head.append(script);
  });
  return loading;
}

const make = (name, properties = {}) => new window.Bokeh.Models[name](properties);
const printed = (value) => String(Number(value.toPrecision(5))).replace("-", "−");

export class Plot {
  #place;
  #series;
  #sources;
  #model;
  #facts = null;
  /** BokehJS would otherwise keep every plot that it has made. */
  close = () => {};

  static async build(place) {
    await loadBokeh();
    const plot = new Plot(place);
    const { Document } = window.Bokeh.require("document");
    const page = new Document({ roots: [plot.#model] });
    page.config.notifications = null;
    const views = await window.Bokeh.embed.add_document_standalone(page, place);
    views.get(plot.#model).canvas_view.events_el.tabIndex = -1; // it would be a tab stop with nothing to do
    plot.close = () => {
      views.clear();
      window.Bokeh.documents.splice(window.Bokeh.documents.indexOf(page), 1);
    };
    return plot;
  }

  constructor(place) {
    const { series, logs, fixedTicks, uprightTicks } = JSON.parse(place.dataset.figure);
    this.#place = place;
    this.#series = series;
    this.#sources = series.map(({ columns }) =>
      make("ColumnDataSource", { data: Object.fromEntries(columns.map((name) => [name, []])) }),
    );
    const renderers = series.flatMap(({ glyphs }, index) =>
      Object.entries(glyphs).map(([name, properties]) =>
        make("GlyphRenderer", {
          data_source: this.#sources[index],
          glyph: make(name, properties),
          selection_glyph: null,
          nonselection_glyph: null,
          tags: [index],
        }),
      ),
    );
    const kinds = logs.map((log) => (log ? "Log" : "Linear"));
    const [x, y] = kinds.map((kind) => make(`${kind}Axis`, { minor_tick_line_alpha: 0, major_tick_in: 0, major_tick_out: 4 }));
    if (uprightTicks) x.major_label_orientation = Math.PI / 2;
    if (fixedTicks) x.setv({ ticker: make("FixedTicker"), major_label_policy: make("NoOverlap", { min_distance: 1 }) });
    y.ticker.desired_num_ticks = 5;
    const save = make("SaveTool", { filename: "plot" });
    const hover = make("HoverTool", {
      renderers: renderers.filter(({ glyph }) => glyph.type !== "Segment"),
      tooltips: (source, { index }) => this.#tooltip(source, index),
      line_policy: "nearest",
      limit: 3,
    });
    this.#model = make("Plot", {
      renderers,
      below: [x],
      left: [y],
      center: [make("Grid", { dimension: 1, ticker: y.ticker })],
      x_range: make("Range1d", { start: 1, end: 10 }),
      y_range: make("Range1d", { start: 1, end: 10 }),
      x_scale: make(`${kinds[0]}Scale`),
      y_scale: make(`${kinds[1]}Scale`),
      title: null,
      toolbar: make("Toolbar", { tools: [hover, save] }),
      toolbar_location: null,
      context_menu: null,
      outline_line_color: null,
      min_border_left: 52,
      min_border_right: 12,
      sizing_mode: "stretch_both",
    });
    place.querySelector(".save-plot").onclick = () => save.do.emit("save");
    this.recolour();
  }

  recolour() {
    const plot = this.#model;
    const colour = (tone) => css(this.#place, tone);
    const around = Number.parseFloat(getComputedStyle(this.#place).fontSize) || 16; // none if the page was left meanwhile
    const size = `${Math.round(around * 0.85)}px`;
    const look = { axis_line_color: colour("edge"), major_tick_line_color: colour("edge"), axis_label_standoff: 4 };
    for (const text of ["axis_label", "major_label"]) {
      look[`${text}_text_color`] = colour("muted");
      look[`${text}_text_font`] = "Inter, system-ui, sans-serif";
      look[`${text}_text_font_size`] = size;
      look[`${text}_text_font_style`] = "normal";
    }
    for (const axis of [...plot.below, ...plot.left]) axis.setv(look);
    plot.center[0].grid_line_color = colour("rule");
    plot.setv({ background_fill_color: colour("surface"), border_fill_color: colour("surface") });
    for (const { glyph, tags } of plot.renderers) {
      for (const name of ["line_color", "fill_color"]) {
        if (name in glyph.properties) glyph.setv({ [name]: colour(this.#series[tags[0]].tone) });
      }
    }
  }

  feed(facts) {
    const { plot: lengths, label, titles, ranges, ticks, data } = facts;
    const plot = this.#model;
    this.#facts = facts;
    if (this.#place.ariaLabel !== label) this.#place.ariaLabel = label;
    let offset = 0;
    lengths.forEach((length, index) => {
      const columns = {};
      for (const name of this.#series[index].columns) {
        columns[name] = new Float64Array(data, offset, length);
        offset += 8 * length;
      }
      this.#sources[index].data = columns;
    });
    for (const [i, range] of [plot.x_range, plot.y_range].entries()) range.setv({ start: ranges[i][0], end: ranges[i][1] });
    [plot.below[0].axis_label, plot.left[0].axis_label] = titles;
    if (ticks) {
      plot.below[0].ticker.ticks = ticks.map(([at]) => at);
      plot.below[0].major_label_overrides = new Map(ticks);
    }
  }

  #tooltip(source, row) {
    const { names, titles, ticks } = this.#facts;
    const { x, y, y1, y2, y_high: high } = Object.fromEntries(source.columns().map((name) => [name, source.data[name][row]]));
    const error = high === undefined ? "" : ` ± ${printed(high - y)}`;
    const lines = [
      names[this.#sources.indexOf(source)],
      x !== undefined && `${titles[0] || "At"}: ${new Map(ticks).get(x) ?? printed(x)}`,
      y !== undefined && `${titles[1] || "Value"}: ${printed(y)}${error}`,
      y1 !== undefined && `${titles[1] || "Value"}: ${printed(y1)} to ${printed(y2)}`,
    ];
    const tip = Object.assign(document.createElement("div"), { textContent: lines.filter(Boolean).join("\n") });
    tip.style.whiteSpace = "pre";
    return tip;
  }
}
