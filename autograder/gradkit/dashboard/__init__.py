"""The web interface: staff's dashboard and each learner's portal. See docs/dashboard.md.

server  listens        app     assembles the pages     security    who may see what
views   the pages      survey  the class, summed up    background  runs `tasks` in other processes
"""
