import { useEffect, useRef, useState } from 'preact/hooks';
import uPlot from 'uplot';

export interface Line {
  label: string;
  colour: string;
  /** Newest last. */
  values: number[];
  /** For the legend, in place of the newest value. */
  summary?: string;
}

interface Props {
  title: string;
  headline: string;
  aside?: string;
  lines: Line[];
  /** In seconds since 1970, one for each step of the window. */
  times: number[];
  format: (value: number) => string;
  /** The scale reaches at least this high, so that noise looks like noise. */
  least: number;
}

/** A canvas knows no CSS variables, so these suit both the light and the dark page. */
const AXIS = { stroke: '#7d8797', font: '11px system-ui, sans-serif', ticks: { show: false }, gap: 4 };
const clock = (time: number, withSeconds = false) => new Date(time * 1000).toTimeString().slice(0, withSeconds ? 8 : 5);

function optionsOf({ lines, format, least }: Props, onHover: (index?: number) => void): uPlot.Options {
  return {
    width: 0,
    height: 0,
    // On the right, half of a time label: the newest can be centred on the very edge.
    padding: [10, 18, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false, setScale: false } },
    scales: { y: { range: (_, __, max) => [0, Math.max(max * 1.1, least)] } },
    axes: [
      {
        ...AXIS,
        size: 22,
        gap: 6,
        space: 40,
        grid: { show: false },
        incrs: [60, 120, 300, 600, 900, 1800],
        values: (_, at) => at.map((time) => clock(time)),
      },
      { ...AXIS, size: 48, space: 24, grid: { stroke: '#7d879726', width: 1 }, values: (_, at) => at.map(format) },
    ],
    series: [
      {},
      ...lines.map(({ colour }) => ({ stroke: colour, fill: `${colour}1a`, width: 1.5, points: { show: false } })),
    ],
    hooks: { setCursor: [({ cursor }) => onHover(cursor.idx ?? undefined)] },
  };
}

/** A number as it is now, over a small chart of how it got there. */
export function Chart(props: Props) {
  const { title, headline, aside, lines, times, format } = props;
  const box = useRef<HTMLDivElement>(null);
  const [plot, setPlot] = useState<uPlot>();
  const [hovered, setHovered] = useState<number>();

  useEffect(() => {
    const element = box.current;
    if (!element) return;
    const made = new uPlot(optionsOf(props, setHovered), [[], ...lines.map(() => [])], element);
    const sizes = new ResizeObserver(() => made.setSize({ width: element.clientWidth, height: element.clientHeight }));
    sizes.observe(element);
    setPlot(made);
    return () => {
      sizes.disconnect();
      made.destroy();
    };
  }, [lines.map(({ label }) => label).join()]);

  useEffect(() => {
    if (plot?.series.length !== lines.length + 1) return;
    plot.setData([
      times,
      ...lines.map(({ values }) => times.map((_, index) => values.at(index - times.length) ?? null)),
    ]);
  }, [plot, times]);

  const hasValues = lines.some(({ values }) => values.length > 0);
  const index = hovered === undefined ? -1 : hovered - times.length;
  return (
    <section class="chart panel" aria-label={title}>
      <h2 class="faint">{title}</h2>
      <p>
        <strong>{hasValues ? headline : '–'}</strong>{' '}
        <span class="faint">
          {hovered === undefined ? hasValues && aside : `at ${clock(times[hovered] ?? 0, true)}`}
        </span>
      </p>
      <div class="plot" ref={box} aria-hidden="true" />
      <ul class="legend">
        {lines.map(({ label, colour, values, summary }) => (
          <li key={label} style={{ '--colour': colour }}>
            <span class="faint">{label}</span> {(hovered === undefined && summary) || format(values.at(index) ?? 0)}
          </li>
        ))}
      </ul>
    </section>
  );
}
