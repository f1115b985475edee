// What the server says that this page is: the chat page, or a widget with its owner's settings.

export const setup = JSON.parse(document.documentElement.dataset.setup);

// The widget's script names its frame, and no other frame has a bubble to go back to.
export const inBubble = setup.kind === "widget" && parent !== window && window.name.startsWith("rag-dialog ");

// The server lets only the owner's origins frame this page, so whoever is the parent may be told.
export const tellHost = (message) => inBubble && parent.postMessage(message, "*");
