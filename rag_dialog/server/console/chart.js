// The two charts, in SVG at the width that they are given.

import { h, put, svg } from "./dom.js";
import { day, decimal, number, t } from "./texts.js";

const HEIGHT = 240;
const [LEFT, RIGHT, TOP] = [44, 16, 12];

function chart(label, draw) {
  const element = h("div.chart");
  element.draw = () => {
    const width = element.clientWidth;
    if (width) put(element, svg("svg", { width, height: HEIGHT, role: "img", "aria-label": label }, draw(width)));
  };
  new ResizeObserver(() => requestAnimationFrame(element.draw)).observe(element);
  return element;
}

/** Round counts from 0 to `most` or just past it. */
function ticks(most) {
  const power = 10 ** Math.floor(Math.log10(Math.max(most / 4, 1)));
  const step = power * [1, 2, 5, 10].find((each) => each * power * 4 >= most);
  return Array.from({ length: Math.max(1, Math.ceil(most / step)) + 1 }, (_, place) => place * step);
}

const label = (x, y, anchor, text) => svg("text", { x, y, "text-anchor": anchor }, text);

function grid(marks, y, width) {
  return marks.map((mark) => [
    svg("line.grid", { x1: LEFT, x2: width - RIGHT, y1: y(mark), y2: y(mark) }),
    label(LEFT - 8, y(mark) + 4, "end", number(mark)),
  ]);
}

export function legend(...entries) {
  return h("div.legend", entries.map(([tone, text]) => h("span", h(`i.${tone}`), text)));
}

export function dailyChart(days) {
  return chart(t("overview.daily"), (width) => {
    const marks = ticks(Math.max(...days.map((each) => each.questions)));
    const y = (count) => HEIGHT - 26 - (count / marks.at(-1)) * (HEIGHT - 26 - TOP);
    const slot = (width - LEFT - RIGHT) / days.length;
    const [thick, every] = [Math.min(slot * 0.7, 40), Math.ceil(72 / slot)];
    const bars = days.map((each, place) => {
      const middle = LEFT + slot * (place + 0.5);
      const part = (tone, from, to) => {
        return svg(`rect.${tone}`, { x: middle - thick / 2, width: thick, y: y(to), height: y(from) - y(to) });
      };
      const settled = each.answered + each.refused;
      return svg(
        "g.bar",
        svg("title", t("overview.day", { ...each, day: day(each.day) })),
        part("first", 0, each.answered),
        part("second", each.answered, settled),
        part("third", settled, Math.max(settled, each.questions)),
        (days.length - 1 - place) % every === 0 &&
          label(Math.min(middle, width - 24), HEIGHT - 6, "middle", day(each.day)),
      );
    });
    return [grid(marks, y, width), bars];
  });
}

export function pointAt(curve, threshold) {
  const distance = (point) => Math.abs(point.threshold - threshold);
  return curve.reduce((best, point) => (distance(point) < distance(best) ? point : best));
}

/** `curves` are [tone, points]. Each has a dot at `threshold()`. */
export function tradeOffChart(curves, threshold) {
  return chart(t("regression.plot"), (width) => {
    const most = (name) => Math.max(...curves.flatMap(([, points]) => points.map((point) => point[name])));
    const [across, up] = [ticks(most("refused")), ticks(most("wrong"))];
    const x = (count) => LEFT + 8 + (count / across.at(-1)) * (width - LEFT - RIGHT - 8);
    const y = (count) => HEIGHT - 46 - (count / up.at(-1)) * (HEIGHT - 46 - TOP - 20);
    const lines = curves.map(([tone, points]) => {
      const at = pointAt(points, threshold());
      const hint = svg("title", `${decimal(at.threshold)}: ${t("regression.outcome", at)}`);
      return [
        svg(`polyline.${tone}`, { points: points.map((point) => `${x(point.refused)},${y(point.wrong)}`).join(" ") }),
        svg(`circle.${tone}`, { cx: x(at.refused), cy: y(at.wrong), r: 6 }, hint),
      ];
    });
    return [
      grid(up, y, width),
      across.map((mark) => label(x(mark), HEIGHT - 26, "middle", number(mark))),
      label(0, TOP, "start", t("regression.wrongAxis")),
      label((width + LEFT) / 2, HEIGHT - 4, "middle", t("regression.refusedAxis")),
      lines,
    ];
  });
}
