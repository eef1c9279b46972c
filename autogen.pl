#!/usr/bin/env perl
# Generates `configure` in a fresh checkout.
use strict;
use warnings;
use FindBin;

chdir $FindBin::Bin or die "autogen.pl: cannot enter $FindBin::Bin: $!\n";
system('autoreconf', '--install') == 0
    or die "autogen.pl: autoreconf failed; it needs the packages autoconf, automake and pkg-config\n";
