from sparkarm.cli.app import app

app(prog_name="sparkarm")
