// The words of the page and the widget, in English and Chinese. The bot's follow the language of each message.

export const TEXTS = {
  restart: ["New chat", "新对话"],
  otherLanguage: ["中文", "English"],
  openChat: ["Chat with {name}", "咨询 {name}"],
  closeChat: ["Close the chat", "关闭对话"],
  bot: ["Bot", "机器人"],
  conversation: ["Conversation", "对话"],
  greeting: ["Hello! How can I help?", "您好！有什么可以帮您？"],
  starters: ["Suggested questions", "常见问题"],
  message: ["Your message", "请输入消息"],
  notice: ["Automated answers. Chats are kept for {days} days.", "回答由机器人生成，对话保留 {days} 天。"],
  noticeOfADay: ["Automated answers. Chats are kept for a day.", "回答由机器人生成，对话保留 1 天。"],
  send: ["Send", "发送"],
  close: ["Close", "关闭"],
  sources: ["Sources", "来源"],
  options: ["Choices", "选项"],
  pages: ["{document}, page {pages}", "{document}，第 {pages} 页"],
  feedback: ["Feedback", "反馈"],
  right: ["Helpful", "有帮助"],
  wrong: ["Wrong", "不正确"],
  ended: ["This conversation has ended.", "本次对话已结束。"],
  notified: [
    "This conversation is being sent to the people who run this service. Nobody will join this chat or reply here.",
    "本次对话会转发给本服务的工作人员。不会有人加入此对话，也不会在这里回复。",
  ],
  notNotified: [
    "Nobody has been notified, and nobody will join this chat. To reach a person, please use another way.",
    "没有通知任何工作人员，也不会有人加入此对话。如需人工帮助，请通过其他方式联系。",
  ],
  key: ["API key", "API 密钥"],
  keyNeeded: ["This bot needs a key. It is kept until you close the tab.", "需要密钥才能使用。关闭标签页后不再保留。"],
  keyWrong: ["That key was not accepted.", "密钥不正确。"],
  proceed: ["Continue", "继续"],
  retry: ["Try again", "重试"],
  resend: ["Send it again", "再次发送"],
  sendAnew: ["Send in a new chat", "在新对话中发送"],
  edit: ["Edit", "修改"],

  // By the code of a failure.
  failed: ["Something went wrong on our side.", "服务出错了。"],
  offline: ["The server cannot be reached. Check your connection.", "无法连接服务器，请检查网络。"],
  timeout: ["The reply is taking too long.", "等待回复超时。"],
  unsent: ["This message got no reply.", "这条消息没有得到回复。"],
  no_key: ["This bot needs a key.", "需要密钥才能使用。"],
  forbidden: ["This chat cannot be used from this address.", "无法从当前地址使用此对话。"],
  unknown_bot: ["There is no such bot. Choose one above.", "没有这个机器人，请在上方选择。"],
  widget_off: ["This chat is switched off.", "在线咨询已关闭。"],
  missing: ["This conversation has expired.", "对话已过期。"],
  conflict: ["This conversation cannot go on.", "本次对话无法继续。"],
  invalid: ["This message cannot be used.", "无法处理这条消息。"],
  too_large: ["This message is too long. The limit is 2,000 characters.", "消息太长，最多 2000 个字符。"],
  rate_limit: ["Too many requests. Wait a moment and try again.", "操作太频繁，请稍后重试。"],
  overloaded: ["The bot is busy. Wait a moment and try again.", "服务繁忙，请稍后重试。"],
  unavailable: ["The service is unavailable just now.", "服务暂时不可用。"],
  outcome_unknown: [
    "The reply was interrupted. If you asked for something to be done, it may have been, so check that first.",
    "回复中断了。如果您要求办理某项操作，它可能已经完成，请先核实。",
  ],
};

export const wording = (name, chinese, values = {}) =>
  (TEXTS[name] ?? TEXTS.failed)[+chinese].replace(/\{(\w+)\}/g, (_, key) => values[key]);
