"""Clone detection for t4se: do two functions do the same?"""
