from vintagecast.cli import main

main()
