import "uplot/dist/uPlot.min.css";
import { useComputedColorScheme } from "@mantine/core";
import { useElementSize } from "@mantine/hooks";
import { type ReactNode, useEffect, useEffectEvent, useRef } from "react";
import Plot from "uplot";
import { useFormat } from "../text/format.ts";
import { defineText, type Language, useLanguage } from "../text/language.ts";
import classes from "./chart.module.css";

export interface ChartProps {
  label: string;
  /** The oldest first. A null breaks the line. */
  points: [atMs: number, value: number | null][];
  /** The least time that it spans, up to the last point. */
  spanMs?: number;
  color?: keyof typeof LINES;
  height?: number;
}

const useText = defineText({
  summary: [
    (now: string, least: string, most: string) => `now ${now}, lowest ${least}, highest ${most}`,
    (now: string, least: string, most: string) => `当前 ${now}，最低 ${least}，最高 ${most}`,
  ],
});

/** Light, then dark. A canvas cannot read the theme's variables. */
const LINES = { indigo: ["#4263eb", "#748ffc"], red: ["#e03131", "#ff8787"], gray: ["#6b7280", "#9aa1ae"] };
const INKS = { text: ["#5f6672", "#9aa1ae"], grid: ["#eceef1", "#292d37"] };
const WHOLE_STEPS = Array.from({ length: 12 }, (_, power) => [1, 2, 5].map((step) => step * 10 ** power)).flat();

function optionsOf(color: keyof typeof LINES, shade: number, language: Language, spanMs: number): Plot.Options {
  const line = LINES[color][shade]!;
  const short = new Intl.NumberFormat(language, { notation: "compact", maximumSignificantDigits: 3 });
  const clock = new Intl.DateTimeFormat(language, { timeStyle: "medium", hourCycle: "h23" });
  const font = `11px ${getComputedStyle(document.body).fontFamily}`;
  const axis = { stroke: INKS.text[shade], font, ticks: { show: false }, grid: { stroke: INKS.grid[shade], width: 1 } };
  return {
    width: 0,
    height: 0,
    ms: 1,
    padding: [8, 4, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false, y: false } },
    scales: {
      x: {
        range: ({ data: [times] }) => [
          Math.min(times[0] ?? 0, (times[times.length - 1] ?? 0) - spanMs),
          times[times.length - 1] ?? 0,
        ],
      },
      y: { range: (_, __, most) => [0, Math.max(2, (most ?? 0) * 1.15)] },
    },
    axes: [
      {
        ...axis,
        size: 22,
        space: 90,
        grid: { show: false },
        // A time at the very edge would be cut off.
        values: (plot, times) =>
          times.map((at) =>
            plot.data[0].length && plot.valToPos(at, "x") < plot.over.clientWidth - 22 ? clock.format(at) : "",
          ),
      },
      {
        ...axis,
        size: 42,
        space: 24,
        incrs: WHOLE_STEPS,
        values: (_, marks) => marks.map((mark) => short.format(mark)),
      },
    ],
    series: [{}, { stroke: line, fill: `${line}1f`, width: 1.5, points: { show: false } }],
  };
}

/** One quantity over time, as wide as its container. The pointer shows a value, and a screen reader hears a summary. */
export function Chart({ label, points, spanMs = 60_000, color = "indigo", height = 120 }: ChartProps): ReactNode {
  const [language, format, text] = [useLanguage(), useFormat(), useText()];
  const shade = Number(useComputedColorScheme("light", { getInitialValueInEffect: false }) === "dark");
  const { ref: frame, width } = useElementSize<HTMLDivElement>();
  const canvas = useRef<HTMLDivElement>(null);
  const tip = useRef<HTMLDivElement>(null);
  const plot = useRef<Plot>(null);

  const tell = useEffectEvent(({ cursor: { idx }, data: [times, values] }: Plot) => {
    const value = values?.[idx ?? -1] ?? null;
    const at = value === null ? "" : new Date(times[idx!]!).toLocaleTimeString(language, { hourCycle: "h23" });
    if (tip.current) tip.current.textContent = value === null ? "" : `${at} · ${format.amount(value)}`;
  });
  useEffect(() => {
    const options = { ...optionsOf(color, shade, language, spanMs), hooks: { setCursor: [tell] } };
    const made = (plot.current = new Plot(options, [[], []], canvas.current!));
    return () => made.destroy();
  }, [color, shade, language, spanMs]);
  useEffect(() => {
    if (!width) return;
    plot.current?.setSize({ width, height });
    plot.current?.setData([points.map(([at]) => at), points.map(([, value]) => value)]);
  });

  const values = points.flatMap(([, value]) => value ?? []);
  const [now, least, most] = [values.at(-1) ?? 0, Math.min(...values), Math.max(...values)].map((value) =>
    format.amount(value),
  );
  const summary = text.summary(now!, least!, most!);
  return (
    <div
      ref={frame}
      className={classes.frame}
      style={{ height }}
      role="img"
      aria-label={values.length ? `${label}: ${summary}` : label}
    >
      <div ref={canvas} className={classes.canvas} />
      <div ref={tip} className={classes.tip} />
    </div>
  );
}
