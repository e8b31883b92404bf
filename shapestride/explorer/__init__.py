"""`shapestride explore` and `shapestride eval`: one text, evaluated by the library's own parser and functions.

allowed      the functions, attributes and methods that a text can reach
expressions  the grammar of layout text, with calls and names added
texts        a whole text: lines that name their values, or else a log
answers      what the page shows of a value
server       the page's server, which asks `workers` for each answer
"""
