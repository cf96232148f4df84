"""What each later version of the calculations corrected, and which figures that may move.

`verify` excuses a difference in an older dossier only if a correction here both applies to that
dossier and names that figure. So name few figures, under as narrow a condition as is true.
"""

from procurement.assessment.corrections import version_2, version_3, version_4

CORRECTIONS = (*version_2.CORRECTIONS, *version_3.CORRECTIONS, *version_4.CORRECTIONS)
