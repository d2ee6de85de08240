"""The words in bones' names, in lower case and without accents."""

# Whole words. The order is that of the network's input, so a new role needs a new model format.
ROLES = {
    "root": "root|master|origin|reference|armature|rootjoint|global|world|main|cog|com|motion|trajectory|scene",
    "control": "ik|fk|pole|target|tgt|ctrl|ctl|control|con|mch|org|handle|pivot|heel|aim|look|lookat|pv|vis|effector"
    "|eff|goal|hint|locator|null|grp|offset|controller|compensation|loc|sdk|drv|driver|zero|switch|wgt|widget|ragdoll"
    "|constraint|ph|ofmass|ref|assimp|upv|properties|settings|footsteps|footroll|(hit|hurt)box|collider|collision"
    "|anchor|hook|grip",
    "end": "end|nub|tip|leaf|top|site|ee|dummy|last",
    "socket": r"socket|attach\w*|prop|tag|slot|weapon|sword|gun|shield|bow|axe|staff|item|holder|camera|cam|marker"
    "|muzzle|knife|spear|holster|sheath|scabbard|wpn|mount|equip|rifle|pistol|dagger|quiver|visor"
    "|att|[vs]?fx|emitter|hardpoint|audio|katana|wand|lantern|torch|magazine|crossbow|shotgun|grenade|wep|equipment|buki",
    "twist": r"twist\w*|roll|tw",
    "helper": r"helper|hlp|fix|corr\w*|adj\w*|share|bulge|muscle|bicep\w*|tricep\w*|deltoid|volume|fan|assist"
    "|latt|trapezius",
    "hips": "hips?|pelvis|waist|cadera|bassin|kosh?i|bacino|quadril|becken|hufte|huefte|hanche|taz",
    "spine": "spine|torso|abdomen|back|lowerback|body|columna|espina|backbone|stomach|dos|corpo|corps|cuerpo|korper"
    "|koerper|tronco|torse|coluna|schiena|addome|hara|sebo(ne)?",
    "chest": "chest|upperchest|ribs?|ribcage|thorax|pecho|peito|petto|torax|brust|poitrine",
    "neck": "neck|cuello|cou|hals|collo|pescoco|sheya|kubi",
    "head": "head|skull|cabeza|tete|kopf|cranium|testa|cabeca|golova|atama",
    "jaw": "jaw|chin|mandible|mandibula|beak|bill|lowerjaw|kiefer|machoire|unterkiefer|mandibule|mandibola"
    "|mascella|queixo|menton|kinn|ago|maxilla",
    "eye": "eyes?|eyeball|ojo|oeil|auge|olho|occhio|glaz|augen|yeux",
    "iris": "iris|pupil",
    "lid": r"lids?|eyelids?|blink|lash\w*|orbicularis|(under|upper|lower|top|bottom)eye"
    "|eye(bag|corner|upper|lower|top|bottom)|oberlid|unterlid|augenlid|parpado|palpebra|paupiere|squint|mabuta",
    "brow": "brows?|eyebrows?|forehead|ceja|augenbraue|braue|sourcil|sobrancelha|sopracciglio|mayu(ge)?",
    "lip": "lips?|mouth|oris|boca|upperlip|lowerlip|lippe|oberlippe|unterlippe|mund|labio|labbro|levre|bouche|bocca"
    "|kuchi(biru)?",
    "face": r"cheek\w*|nose|nostrils?|snout|face|temple|levator|risorius|masseter|facial|nasolabial|infraorbital"
    "|zygomatic|nariz|nase|nez|naso|museau|focinho|mejilla|wange",
    "tongue": "tongue|tounge|lengua|zunge|langue|tong|lingua",
    "teeth": "teeth|tooth|fangs?|dientes|gums?|zahne|zaehne|dents|denti|dentes|incisors?|molars?|dentures?",
    "ear": r"ears?|oreja|antenna\w*|horns?|whiskers?|ohr|ohren|oreille|orelha|orecchio|mimi",
    "hair": r"hair\w*|ponytail|bangs?|braid|ahoge|beard|mane|pigtail|twintail|fringe|pelo|haar|cheveux|mo?ustache"
    "|cabello|cabelo|capelli|haare|(side|fore|dread)locks?|dreads?|plait|goatee|sideburns?|quiff|mohawk|wig"
    "|kami(noke)?|(mae|yoko|ushiro)gami",
    "cloth": r"skirt\w*|cloth\w*|cape|coat\w*|dress|robe|scarf|sleeve|ribbon|cloak|hood|loincloth|tie|strap|apron"
    "|tabard|falda|jupe|gonna|saia|kleid|capa|umhang|earrings?|necklace|necktie|pendant|tassel|veil"
    "|sash|tops|jacket|mantle|poncho|kilt|gown|hem|shawl|bandann?a|tunic|drape|muffler|drawstring|manteau|manto|sukato|sode",
    "gear": "hat|helmet|armou?r|pad|pauldron|bag|backpack|belt|pouch|plate|glasses|piston",
    "jiggle": r"breasts?|bust|boobs?|belly|butt\w*|glute\w*|jiggle|fat|pec\w*",
    "clavicle": r"clavicle|clav|collar\w*|scapula|clavicula|colar|clavicule|clavicola|omoplate|sako(tsu)?",
    "shoulder": r"shoulder\w*|hombro|shldr|epaule|schulter|spalla|ombro|kata",
    "upperarm": "upperarm|uparm|humerus|arm|brazo|bras|oberarm|braco|braccio|humero|ude",
    "forearm": "forearm|lowerarm|lowarm|loarm|elbow|ulna|radius|antebrazo|codo|unterarm|antebraco|avambraccio"
    "|avantbras|coude|hiji",
    "hand": "hand|wrist|mano|paw|mao|poignet|tekubi",
    "palm": r"palm|metacarpal\w*|carpal\w*|meta",
    "thumb": "thumb|pulgar|pouce|polegar|pollice|daumen|oyayubi",
    "finger": r"fingers?|index|middle|ring|pinky|pinkie|little|digit|dedo|claws?|phalan\w*|doigt|dito|dita|pointer"
    "|yubi",
    "thigh": "thigh|upleg|upperleg|femur|muslo|cuisse|oberschenkel|coxa|coscia|bedro|(futo)?momo",
    "leg": "legs?|pierna|pata|jambe|bein|perna|gamba|ash?i",
    "shin": "shin|calf|lowerleg|lowleg|loleg|knee|tibia|rodilla|unterschenkel|genou|polpaccio|knie|hiza",
    "foot": "foot|feet|ankle|pie|pied|hoof|fuss|piede|cheville|stopa|huf|ashikubi",
    "toe": "toes?|ball|toebase|tsumasaki",
    "tail": r"tail|cola|queue|tentacle\w*|trunk|rabo|cauda|coda|schwanz|schweif|sh?ippo",
    "wing": "wings?|ala|feathers?|asa|aile|flugel",
    "fin": "fins?|flippers?|fluke|aleta|dorsal|barbatana|flosse",
    "upper": "upper|up|sup|upr|maxilla",
    "lower": "lower|low|lo|inf|bottom|lwr|bot",
}
# The more exact role wins: an "eye lid" is no eye, and a "hand index" no hand.
OUTRANKED_BY = {
    "upperarm": ("forearm", "clavicle", "palm", "finger", "thumb"),
    "hand": ("finger", "thumb"),
    "leg": ("thigh", "shin"),
    "lip": ("jaw", "teeth", "tongue"),
    "eye": ("lid", "brow"),
    "face": ("eye", "teeth", "tongue", "jaw", "lid", "brow", "lip"),
    "root": ("jaw", "tongue", "tail", "lid", "lip", "brow"),
}
# In Maya's and Daz's rigs, the upper arm is the "shoulder" that leads to an elbow, and the thigh a "hip" or a "leg".
NAMED_BY_JOINT = (("upperarm", "shoulder", "forearm"), ("thigh", "hips", "shin"), ("thigh", "leg", "shin"))
# Beside any role but the vague ones, these only tell a place: a "middle lip" is no finger, nor a "back leg" a spine.
PLACES = {"middle", "back"}
VAGUE_ROLES = {"root", "control", "end", "twist", "helper", "upper", "lower", "hand", "palm"}
# These say nothing of a bone's job, but help to part names that run on, such as "lefteye" and "jawbone".
FILLERS = (
    "left|right|lf|rt|front|fore|rear|hind|side|inner|outer|mid|center|centre|corner|long|short|big|small"
    "|bone|joint|jnt|base|rig|bend|stretch"
)
# MikuMikuDance's standard names, and their like in Chinese, Korean and Russian.
OTHER_SCRIPTS = dict(
    pair.split(":")
    for names in (
        "全ての親:root センター:root 上半身:spine 下半身:hips つま先:toe スカート:skirt ダミー:socket",
        "操作中心:root グルーブ:root 両目:control 肩p:control 肩c:control キャンセル:control",
        "手首:wrist 足首:ankle 親指:thumb ひじ:elbow ひざ:knee あご:jaw 顎:jaw 首:neck 頭:head",
        "目:eye 舌:tongue 歯:teeth 眉:brow 髪:hair 胸:breast 肩:shoulder 腕:arm 捩:twist",
        "指:finger 足:thigh 袖:sleeve 先:end まぶた:lid 瞼:lid 唇:lip 耳:ear 尻尾:tail",
        "头:head 头发:hair 頭髮:hair 脖:neck 颈:neck 下巴:jaw 下颌:jaw 眼:eye 眼皮:lid 眼睑:lid 舌头:tongue 牙:teeth",
        "嘴:lip 脊:spine 骨盆:hips 上臂:upperarm 前臂:forearm 手腕:wrist 拇指:thumb 大腿:thigh",
        "小腿:shin 脚:foot 裙:skirt",
        "머리:head 머리카락:hair 턱:jaw 눈:eye 눈꺼풀:lid 눈썹:brow 입술:lip 혀:tongue 이빨:teeth",
        "척추:spine 치마:skirt",
        "голова:head шея:neck челюсть:jaw глаз:eye веко:lid бровь:brow губа:lip язык:tongue зубы:teeth",  # noqa: RUF001
        "волосы:hair",
        "таз:hips спина:spine предплечье:forearm кисть:hand палец:finger бедро:thigh голень:shin стопа:foot юбка:skirt",
    )
    for pair in names.split()
)
