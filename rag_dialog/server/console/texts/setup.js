// The widget, hand-overs and privacy.

export default {
  "widget.lead": ["A chat bubble for your own site, with one script tag.", "一行脚本标签，为您的网站添加聊天气泡。"],
  "widget.settings": ["Settings", "设置"],
  "widget.enabled": ["Show the widget", "启用挂件"],
  "widget.origins": ["Sites that may show it", "允许显示挂件的网站"],
  "widget.originsHint": [
    "One a line. With and without “www.” are two sites.",
    "每行一个。带“www.”和不带的算作两个网站。",
  ],
  "widget.name": ["Name", "名称"],
  "widget.color": ["Colour", "颜色"],
  "widget.greeting": ["Greeting", "欢迎语"],
  "widget.starters": ["Starter questions", "推荐问题"],
  "widget.startersHint": ["One a line, up to ten.", "每行一个，最多十个。"],
  "widget.rate": ["Messages a minute for each visitor", "每位访客每分钟的消息数上限"],
  "widget.saved": ["The widget was saved.", "挂件设置已保存。"],
  "widget.tag": ["Add it to your site", "添加到您的网站"],
  "widget.tagHint": ["Paste this before </body>. It holds no secret.", "将它粘贴到 </body> 之前。其中不含任何密钥。"],
  "widget.copy": ["Copy the tag", "复制代码"],
  "widget.copied": ["Copied.", "已复制。"],
  "widget.selected": ["It is selected. Copy it with your keyboard.", "已选中，请手动复制。"],
  "widget.live": ["It is on, for {sites}. Anybody there can chat.", "已在 {sites} 启用，任何访客都可以聊天。"],
  "widget.off": ["It is off, so the tag shows nothing yet.", "挂件尚未启用，这段代码暂时不会显示任何内容。"],
  "widget.local": [
    "This address works only on this machine. For visitors, open the console at the server's public address.",
    "此地址只在本机有效。若要供访客使用，请通过服务器的公网地址打开控制台。",
  ],
  "widget.preview": ["Preview", "预览"],
  "widget.real": [
    "This is the real widget, so what you ask here counts as a conversation.",
    "这是真实的挂件，在这里提问也会记入对话记录。",
  ],
  "widget.sketch": ["Switch it on and save, to chat with it here.", "启用并保存后，即可在这里试聊。"],

  "handover.lead": ["Visitors who asked for a person.", "要求转人工的访客。"],
  "handover.none": ["No hand-overs yet", "还没有转人工记录"],
  "handover.noneHint": [
    "When a visitor asks for a person, it is listed here with the transcript.",
    "访客要求转人工时，会连同完整对话一起列在这里。",
  ],
  "handover.unset": ["Nobody is notified", "目前不会通知任何人"],
  "handover.unsetHint": [
    "To send each hand-over to your help desk, start the server with --handover-url and RAG_DIALOG_HANDOVER_SECRET.",
    "如需将转人工请求发送到您的客服系统，请在启动服务器时设置 --handover-url 和 RAG_DIALOG_HANDOVER_SECRET。",
  ],
  "handover.opening": ["Handed over at the opening", "开场即转人工"],
  "handover.pending": ["Being sent", "发送中"],
  "handover.delivered": ["Delivered", "已送达"],
  "handover.failed": ["Not delivered", "发送失败"],
  "handover.no_webhook": ["Not sent", "未发送"],
  "handover.attempts": ["{n} attempt|{n} attempts", "已尝试 {n} 次"],
  "handover.retry": ["Send now", "立即发送"],

  "privacy.lead": [
    "What this bot stores about visitors, where and for how long, by its present settings.",
    "按当前配置，此机器人会保存访客的哪些信息、存在哪里、保存多久。",
  ],
  "privacy.stored": ["What is stored", "保存的内容"],
  "privacy.sent": ["Who else receives text", "还有谁会收到文字"],
  "privacy.conversations": ["Conversations", "对话"],
  "privacy.kept": ["{n} day|{n} days", "{n} 天"],
  "privacy.conversationsText": [
    "Messages, replies, times, votes and comments, details that a flow collects, and hand-overs. They are deleted " +
      "{time} after a conversation's last message (--keep-days), or when you delete it. They are not encrypted.",
    "包括消息、回复、时间、评价和留言、流程收集的信息以及转人工记录。" +
      "对话在最后一条消息的 {time}后删除（--keep-days），您也可以随时删除。这些内容未加密。",
  ],
  "privacy.inFile": ["They are in this file on the server:", "保存在服务器上的这个文件中："],
  "privacy.inPostgres": [
    "They are in PostgreSQL, whose backups may keep them longer:",
    "保存在 PostgreSQL 中，其备份可能保留得更久：",
  ],
  "privacy.lessons": ["Lessons", "教学记录"],
  "privacy.untilUndone": ["Until undone", "直到撤销"],
  "privacy.lessonsText": [
    "A lesson keeps the visitor's question and the messages before it, beside the index and in exports. " +
      "It stays after its conversation is deleted, until you undo it.",
    "教学记录会保留访客的问题及其之前的消息，与索引存放在一起，导出文件中也有。即使对话已删除，它也会保留到您撤销为止。",
  ],
  "privacy.logs": ["The server's log", "服务器日志"],
  "privacy.withText": ["With messages", "包含消息"],
  "privacy.noText": ["No messages", "不含消息"],
  "privacy.logsText": [
    "--log-text is on, so the log has every message and reply, for as long as you keep the log.",
    "已开启 --log-text，日志中包含所有消息和回复，保留时间取决于您如何保存日志。",
  ],
  "privacy.logsPlain": [
    "It has routes, statuses, scores and times, and no message or address.",
    "只记录路由、状态、得分和时间，不含消息内容或 IP 地址。",
  ],
  "privacy.addresses": ["IP addresses", "IP 地址"],
  "privacy.inMemory": ["Only in memory", "仅在内存中"],
  "privacy.addressesText": [
    "They are held only in memory, for rate limits, and never stored. A proxy in front of the server may log them.",
    "仅在内存中用于限流，不会写入存储。服务器前面的代理可能会另行记录。",
  ],
  "privacy.browser": ["The visitor's browser", "访客的浏览器"],
  "privacy.noCookies": ["No cookies", "不使用 Cookie"],
  "privacy.browserText": [
    "It keeps the conversation's id and any unsent message until the tab is closed.",
    "只保留对话编号和未发出的消息，关闭标签页即清除。",
  ],
  "privacy.receives": ["Receives text", "会收到文字"],
  "privacy.unset": ["Not set up", "未配置"],
  "privacy.llm": ["A language model", "大语言模型"],
  "privacy.llmText": [
    "{who} is sent visitors' messages, recent history and passages of your documents. Its provider's terms apply.",
    "访客的消息、近期对话和文档片段会发送给 {who}，适用其服务商的条款。",
  ],
  "privacy.llmNone": [
    "Answers are found on this server. A flow, reference or plugin of your own may still call other services.",
    "答案均在本服务器上查找。您自己的流程、外部数据源或插件仍可能调用其他服务。",
  ],
  "privacy.webhook": ["The hand-over webhook", "转人工 Webhook"],
  "privacy.webhookText": [
    "{who} is sent the transcript and collected details of each conversation that asks for a person.",
    "要求转人工的对话，其完整记录和收集到的信息会发送给 {who}。",
  ],
  "privacy.webhookNone": ["Hand-overs are only listed in this console.", "转人工记录只显示在本控制台中。"],
};
