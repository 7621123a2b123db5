import { about } from "./about.js";
import { chat } from "./chat.js";
import { lessons } from "./lessons.js";
import { savings } from "./savings.js";
import { start } from "./shell.js";
import { tools } from "./tools.js";

start({ Chat: chat, Savings: savings, Lessons: lessons, Tools: tools, About: about });
