from attnframe.cli import main

main()
