from sparkarm.cli.process import main

main()
