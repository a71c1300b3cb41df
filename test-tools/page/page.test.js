// The page as a reader uses it, with the mouse and the keyboard. To run one test in one browser:
//
//   EVTRACE=build/agent/bin/evtrace BROWSERS=firefox node --test --test-name-pattern=deadlock test-tools/page/page.test.js

import "./cases/views.js";
import "./cases/findings.js";
import "./cases/handling.js";
import "./cases/recorded.js";
