from tutorlens.cli import run

run()
