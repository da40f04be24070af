// An acquiring exchange on AArch64, as a JIT might emit it: for `fenceline check --op`.
1:  ldaxr w0, [x17]
    stxr  w16, w2, [x17]
    cbnz  w16, 1b
