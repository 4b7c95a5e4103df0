from ddpref.formats.text import as_utf8 as as_utf8
