"""The members of the stack, one to a file; `member.py` says what each must do."""
