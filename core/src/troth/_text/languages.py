"""Stop words, and a guess at a text's language from them."""

from collections.abc import Sequence

from troth._text.words import words

_LISTS = {
    "english": """
        a about actually after again all also am an and any are aren as at be because been before being both
        but by can could couldn d did didn do does doesn doing don each for from had hadn has hasn have haven
        having he her here hers herself him himself his how i if in into is isn it its itself just ll m many
        me might mine more most much must my myself no nor not now of off on or other our ours out over please
        re really s shall she should shouldn so some still such t than that the their them then there these
        they this those to too up us ve very was wasn we were weren what when where which while who whom whose
        why will with would wouldn yes you your yours yourself
    """,
    "german": """
        aber als am an auch auf aus bei bin bitte das dass dem den der des die du ein eine einem einen einer
        er es für gibt habe haben hat ich ihr im in ist ja kann können mein meine meinem meinen meiner mich
        mir mit nach nein nicht noch oder sich sie sind über um und uns von wann war warum was welche welchem
        welchen welcher welches wer wie wir wo zu zum zur
    """,
    "french": """
        à ai au aux avec ce ces cette comment d dans de des du elle en est et il ils j je l la le les ma mais
        me mes moi mon ne nous ou où par pas pour pourquoi qu quand que quel quelle qui quoi se son sont suis
        sur tu un une vous y
    """,
    "spanish": """
        a al como cómo con cuál cuándo de del dónde el ella en es está este estoy fue ha he la las lo los me
        mi mis muy no para pero por que qué quién se sí son soy su tengo tu un una y yo
    """,
    "italian": """
        a ai al alla che chi ci come con cosa d da dei del della di dove e è gli ha hai ho i il in io l la le
        lo ma mi mia mio nel nella non per perché può qual quale quando se si sono su ti un una uno
    """,
    "portuguese": """
        a ao as com como da das de do dos e é ela ele em está estou eu foi mas me meu minha na não no o onde
        os para por qual quando que quem se sou tenho um uma você
    """,
    "dutch": """
        aan ben bij dat de die dit een en er heb heeft het hij hoe ik in is je maar me met mijn naar niet of
        om op te van voor waar wanneer was wat we welke wie zijn
    """,
    "russian": """
        а бы был была было в вы где да для его ее если же за и из или к как какая какой когда кто ли меня мне
        мои мой моя мы на не нет но о он она они от по почему с так то ты у что это я
    """,
}
STOP_WORDS_OF = {language: frozenset(words(listed)) for language, listed in _LISTS.items()}
STOP_WORDS = STOP_WORDS_OF["english"]

_OWN_WORDS = {name: listed - STOP_WORDS for name, listed in STOP_WORDS_OF.items() if name != "english"}
_FOREIGN = frozenset().union(*_OWN_WORDS.values())


def language_of(found: Sequence[str]) -> str:
    """English, unless the words hold more of another language's stop words."""
    if _FOREIGN.isdisjoint(found):
        return "english"
    distinct = set(found)
    other = max(_OWN_WORDS, key=lambda name: len(distinct & STOP_WORDS_OF[name]))
    # One word is too little: "Los Angeles" isn't Spanish, nor "pip install mit" German.
    count = len(distinct & STOP_WORDS_OF[other])
    is_clear = count > max(len(distinct & STOP_WORDS), other != "russian")
    return other if is_clear else "english"
