# PROGRAM --help | awk -f insert-help.awk - PAGE.in
# Replaces each line "%HELP N" of the page with the entries in paragraph N of the help.
# An entry starts with two spaces. Its text is on the next line, or else in a fixed column.

function escape(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    gsub(/'/, "\\(aq", text)
    sub(/^ +/, "", text)
    sub(/ +$/, "", text)
    return text
}

function add(head, text) {
    head = escape(head)
    gsub(/[A-Z][A-Z]+| [NK]$/, "\\fI&\\fB", head)
    entries[paragraph] = entries[paragraph] ".TP\n\\fB" head "\\fR\n" escape(text) "\n"
    held = ""
}

function add_held() {
    if (held != "")
        add(substr(held, 1, COLUMN), substr(held, COLUMN + 1))
}

BEGIN { COLUMN = 28; paragraph = 1 }

NR == FNR && /^   / { add(held, $0); next }
{ add_held() }
NR == FNR && /^  / { held = $0 }
NR == FNR { paragraph += $0 == ""; next }

$1 != "%HELP" { print; next }
$2 in entries { printf "%s", entries[$2]; next }
{
    print FILENAME ": paragraph " $2 " of --help has no entries" >"/dev/stderr"
    exit 1
}
