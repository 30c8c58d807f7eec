import { AxisBottom, AxisLeft } from "@visx/axis";
import { GridRows } from "@visx/grid";
import { useParentSize } from "@visx/responsive";
import { scaleBand, scaleLinear } from "@visx/scale";
import { Link } from "wouter";
import { DAY, dayName } from "../ui/format";
import "./DayChart.css";

export interface DayChartProps {
  title: string;
  from: number;
  to: number;
  /** By the start of a day. A day that is left out has none. */
  amounts: Map<number, number>;
  format: (amount: number) => string;
  isWhole?: boolean;
  /** Where a day's bar leads. */
  hrefOf: (day: number) => string;
}

const HEIGHT = 168;
const [LEFT, TOP, BOTTOM] = [52, 8, 24];
const LABEL_PX = 80;
const bare = { hideAxisLine: true, hideTicks: true, tickLength: 4 };

export function DayChart({ title, from, to, amounts, format, isWhole, hrefOf }: DayChartProps) {
  const { parentRef, width } = useParentSize({ debounceTime: 0 });
  const days = Array.from({ length: (to - from) / DAY + 1 }, (_, index) => from + index * DAY);
  const x = scaleBand({ domain: days, range: [LEFT, Math.max(LEFT, width)], paddingInner: 0.25 });
  const y = scaleLinear({
    domain: [0, Math.max(...amounts.values()) || 1],
    range: [HEIGHT - BOTTOM, TOP],
  }).nice(3);
  const levels = y.ticks(3).filter((level) => !isWhole || Number.isInteger(level));
  const every = Math.ceil(LABEL_PX / x.step());
  return (
    <figure className="day-chart card" aria-label={title}>
      <div ref={parentRef}>
        <svg width="100%" height={HEIGHT}>
          <g aria-hidden>
            <GridRows scale={y} left={LEFT} width={Math.max(0, width - LEFT)} tickValues={levels} />
            <AxisLeft
              {...bare}
              scale={y}
              left={LEFT}
              tickValues={levels}
              tickFormat={(level) => (level ? format(+level) : "0")}
            />
            <AxisBottom
              {...bare}
              scale={x}
              top={y(0) + 2}
              tickValues={days.filter((day) => ((to - day) / DAY) % every === 0)}
              tickFormat={dayName}
            />
          </g>
          {[...amounts].map(([day, amount]) => (
            <Link key={day} href={hrefOf(day)}>
              <title>{`${dayName(day)}: ${format(amount)}`}</title>
              <rect
                x={x(day)}
                y={y(amount) - 1}
                width={x.bandwidth()}
                height={y(0) - y(amount) + 1}
                rx={2}
              />
            </Link>
          ))}
        </svg>
      </div>
    </figure>
  );
}
