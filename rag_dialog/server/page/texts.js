// The page's own words. The bot's follow the language of each message.

const TEXTS = {
  restart: ["New chat", "新对话"],
  otherLanguage: ["中文", "English"],
  bot: ["Bot", "机器人"],
  unknown_bot: ["There is no such bot. Choose one above.", "没有这个机器人，请在上方选择。"],
  conversation: ["Conversation", "对话"],
  message: ["Your message", "请输入消息"],
  send: ["Send", "发送"],
  close: ["Close", "关闭"],
  panel: ["About the last reply", "上一条回复的详情"],
  topic: ["Current topic", "当前话题"],
  noTopic: ["None", "暂无"],
  score: ["Score and threshold", "得分与阈值"],
  passed: ["{score} ≥ threshold {threshold}", "{score} ≥ 阈值 {threshold}"],
  below: ["{score} < threshold {threshold}", "{score} < 阈值 {threshold}"],
  unsearched: ["Nothing was searched", "未检索"],
  sources: ["Sources", "来源"],
  options: ["Choices", "选项"],
  pages: ["page {pages}", "第 {pages} 页"],
  feedback: ["Feedback", "反馈"],
  right: ["Helpful", "有帮助"],
  wrong: ["Wrong", "不正确"],
  ended: ["This conversation has ended.", "本次对话已结束。"],
  key: ["API key", "API 密钥"],
  keyNeeded: ["This bot needs a key. It is kept until you close the tab.", "需要密钥才能使用。关闭标签页后不再保留。"],
  keyWrong: ["That key was not accepted.", "密钥不正确。"],
  proceed: ["Continue", "继续"],
  retry: ["Try again", "重试"],
  failed: ["Something went wrong.", "出错了。"],
  offline: ["The server cannot be reached.", "无法连接服务器。"],
  no_key: ["This bot needs a key.", "需要密钥才能使用。"],
  missing: ["This conversation has expired. Start a new one.", "对话已过期，请开始新对话。"],
  conflict: ["This conversation cannot go on.", "本次对话无法继续。"],
  invalid: ["This message cannot be used.", "无法处理这条消息。"],
  too_large: ["This message is too long.", "消息太长。"],
  rate_limit: ["Too many messages. Wait a moment.", "消息太多，请稍候。"],
  overloaded: ["The bot is busy. Wait a moment.", "服务繁忙，请稍候。"],
  outcome_unknown: [
    "It is not known whether this was carried out. Check before you send it again.",
    "无法确定这条消息是否已被处理，请核实后再重新发送。",
  ],
};

let chinese = (sessionStorage.getItem("language") ?? navigator.language).startsWith("zh");

export function say(name, values = {}) {
  return (TEXTS[name] ?? TEXTS.failed)[+chinese].replace(/\{(\w+)\}/g, (_, key) => values[key]);
}

export function translate(root = document) {
  document.documentElement.lang = chinese ? "zh-CN" : "en";
  for (const each of root.querySelectorAll("[data-text]")) each.textContent = say(each.dataset.text);
  for (const each of root.querySelectorAll("[data-label]")) each.setAttribute("aria-label", say(each.dataset.label));
  for (const each of root.querySelectorAll("[data-hint]")) each.placeholder = say(each.dataset.hint);
}

export function switchLanguage() {
  chinese = !chinese;
  sessionStorage.setItem("language", chinese ? "zh" : "en");
  translate();
}
