"""A weight file as C++ Emergent writes one."""

CPP = """<Fmt TEXT>
<Name Tiny>
<Epoch 3>
<Lay Out>
<acts_m_avg 0.2>
<acts_p_avg 0.3>
<Ug>
<UgUn 0 First unit>
<Un>
-0.5
<Cg 0 Fm:In>
<Cn 2>
0 0.25 0.5
1 0.75 1
</Cn>
</Cg>
</Un>
</UgUn>
<UgUn 1 >
<Un>
0
<Cg 0 Fm:In>
<Cn 2>
0 0 1
1 1e-1 0.8
</Cn>
</Cg>
</Un>
</UgUn>
</Ug>
</Lay>
"""
