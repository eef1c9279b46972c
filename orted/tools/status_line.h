/* One line of progress on stderr, if that is our terminal and we are in its foreground. */
#ifndef ORTED_TOOLS_STATUS_LINE_H
#define ORTED_TOOLS_STATUS_LINE_H

/* NULL erases the line. */
void status_line_show(const char *text);

#endif
