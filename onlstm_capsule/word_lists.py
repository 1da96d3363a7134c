"""Telling a comment's words from the names, addresses and settings that are dropped.

A match only keeps a word in the text. What it means there is for the model to judge.
"""

import re

# Long enough to count inside another word, as in "@seiunostronzo".
_STEMS = (
    "stronz|coglion|cojon|puttan|buttan|mignott|baldracc|bagasc|sgualdrin|zoccol[ae]|merd[aeo]"
    "|idiot|imbecill|cretin|deficient|ritardat[oa]|mongoloid|handicappat|dement[ei]|stupid|bastard"
    "|fancul|fottit|fottut|bocchinar|pompinar|succhiacazz|ricchion|culatton|rottincul|terron[ei]"
    "|zingaracc|negracc|schifo|parassit|pezzent|buffon[ei]|pagliacc|cialtron|ignorant|cornut"
    "|farabutt|vigliacc|subuman|ammazz[aeio]t[ei]|ucciditi|impiccati|suicidati|sgozz|porcodio"
    "|porcoddio|dioporco|diocane|porcamadonna|minchi[ao]|fuck|bitch|asshole|nigg[ae]|faggot"
)
# These are also parts of ordinary names.
_WHOLE = (
    "cazz[oi]|cazzat[ae]|cazzon[ei]|cul[oi]|troi[ae]|troion[ae]|negr[oae]|froci[oa]?|finocchi[oa]"
    "|checc(?:a|he)|scem[oaie]|porc[oaie]|maial[aei]|vacc(?:a|he)|cagn[ae]|scrof[ae]|cess[oai]"
    "|verm[ei]|feccia|fogna|lurid[oaie]|sporc(?:o|a|hi|he)|infam[ei]|fallit[oaie]|sfigat[oaie]"
    "|ladr[oaie]|vendut[oaie]|somar[oaie]|asin[oaie]|capr[ae]|oc(?:a|he)|scimmi[ae]|zingar[oaie]"
    "|cafon[aei]|ciccion[aei]|pirla|ebet[ei]|scarafaggi[o]?|carogn[ae]|letame|bestia|bestie"
    "|morte|muori|morite|crepa|crepate|ammazzo|uccido|sparo|sparati|stupro|brucia|sparisci|taci|zitt[oaie]"
    "|shit|cunt|whore|slut"
)
# For Python, whose patterns have neither classes of letters nor nested sets.
HOLDS_ABUSE = re.compile(rf"{_STEMS}|(?<![a-z])(?:{_WHOLE})(?![a-z])", re.IGNORECASE)
# A digit may stand for a vowel here as anywhere else.
_VOWELS = str.maketrans({"a": "[a4]", "e": "[e3]", "i": "[i1]", "o": "[o0]"})
_STEMS, _WHOLE = _STEMS.translate(_VOWELS), _WHOLE.translate(_VOWELS)
ABUSIVE = rf"(?:(?i:{_STEMS})|(?:(?<!\p{{L}})|(?<=\p{{Ll}})(?=\p{{Lu}}))(?i:{_WHOLE})(?!\p{{Ll}}))"

# After one of these comes a noun, an adjective or a verb, and not a person's name.
LEADING = r"(?i:un|uno|una|dei|degli|delle|sei|siete|ti|vi|devi|dovete|brutt[oaie]|sporc[oa])"
# No name or setting is one of these.
COMMON = rf"(?i:{LEADING}|il|lo|gli|di|che|non|tu|te|voi|tua|tuo|dove|sono|tutt[ie]|vai|stai)"
# These join words into a phrase. "de" and "della" are left out, since surnames have them.
LINKING = r"(?i:a|ai|al|alla|alle|agli|gli|le|la|il|nei|nel|con|per)"
# What is left of a word whose first letter was typed as @, and that looks like a handle.
AFTER_AN_A = (
    r"(?i:nimal[ei]|sin[oaie]|ssassin[oaie]|mmazz\w{1,6}|bort[oi]|nalfabet[aie]|rrogant[ei]"
    r"|normal[ei]|frican[oaie]|rab[oaie]|lbanes[ei]|ndicappat[oaie]|ffog\w{1,6}|mmerda|rpi[ae])\b"
)
