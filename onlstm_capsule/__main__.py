from onlstm_capsule.cli import main

main()
