"""What the test clients say, and a client of PMI-1 in the shell."""

PMI_SHELL = """
ask() { echo "$*" >&$PMI_FD; read -r reply <&$PMI_FD; }
ask cmd=init pmi_version=1 pmi_subversion=1
ask cmd=get_my_kvsname; store=kvsname=${reply##*=}
"""


def greetings(count):
    return sorted(f"{rank} of {count} sum {sum(range(count))}" for rank in range(count))
