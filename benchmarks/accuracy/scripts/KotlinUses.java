import com.intellij.openapi.util.Disposer;
import com.intellij.psi.PsiElement;
import com.intellij.psi.util.PsiTreeUtil;
import java.io.File;
import java.nio.file.Path;
import java.util.*;
import org.jetbrains.kotlin.cli.common.config.ContentRootsKt;
import org.jetbrains.kotlin.cli.common.messages.MessageCollector;
import org.jetbrains.kotlin.cli.jvm.compiler.*;
import org.jetbrains.kotlin.cli.jvm.config.JvmContentRootsKt;
import org.jetbrains.kotlin.config.*;
import org.jetbrains.kotlin.descriptors.*;
import org.jetbrains.kotlin.descriptors.impl.TypeAliasConstructorDescriptor;
import org.jetbrains.kotlin.psi.*;
import org.jetbrains.kotlin.resolve.*;
import org.jetbrains.kotlin.resolve.calls.model.*;
import org.jetbrains.kotlin.resolve.calls.util.CallUtilKt;
import org.jetbrains.kotlin.resolve.sam.SamConstructorDescriptor;
import org.jetbrains.kotlin.types.error.ErrorUtils;

/**
 * Prints what Kotlin's compiler knows of the files named on standard input, as the facts that facts.go reads.
 * It needs kotlin-compiler.jar and the project's dependencies on the class path.
 */
public class KotlinUses {
    static final Path ROOT = Path.of("").toAbsolutePath();
    static BindingContext bindings;

    public static void main(String[] arguments) throws Exception {
        CompilerConfiguration configuration = new CompilerConfiguration();
        configuration.put(CommonConfigurationKeys.MESSAGE_COLLECTOR_KEY, MessageCollector.Companion.getNONE());
        configuration.put(CommonConfigurationKeys.MODULE_NAME, "main");
        // Only the front end of version 1.9 keeps what each name is bound to.
        configuration.put(CommonConfigurationKeys.LANGUAGE_VERSION_SETTINGS, new LanguageVersionSettingsImpl(LanguageVersion.KOTLIN_1_9, ApiVersion.LATEST_STABLE,
            Map.of(AnalysisFlags.getSkipMetadataVersionCheck(), true), Map.of(LanguageFeature.MultiPlatformProjects, LanguageFeature.State.ENABLED)));
        configuration.put(JVMConfigurationKeys.JDK_HOME, new File(System.getProperty("java.home")));
        for (String entry : System.getProperty("java.class.path").split(File.pathSeparator)) {
            JvmContentRootsKt.addJvmClasspathRoot(configuration, new File(entry));
        }
        for (String path : new String(System.in.readAllBytes()).split("\n")) {
            if (path.endsWith(".kt")) {
                ContentRootsKt.addKotlinSourceRoot(configuration, ROOT.resolve(path).toString());
            } else if (!path.endsWith("module-info.java")) {
                JvmContentRootsKt.addJavaSourceRoot(configuration, ROOT.resolve(path).toFile());
            }
        }
        KotlinCoreEnvironment environment = KotlinCoreEnvironment.createForProduction(Disposer.newDisposable(), configuration, EnvironmentConfigFiles.JVM_CONFIG_FILES);
        bindings = TopDownAnalyzerFacadeForJVM.analyzeFilesWithJavaIntegration(environment.getProject(), environment.getSourceFiles(),
            new NoScopeRecordCliBindingTrace(environment.getProject()), configuration, environment::createPackagePartProvider).getBindingContext();
        for (KtFile file : environment.getSourceFiles()) {
            emit("file", "-", file);
            PsiTreeUtil.findChildrenOfType(file, KtNamedDeclaration.class).forEach(KotlinUses::declare);
            PsiTreeUtil.findChildrenOfType(file, KtSimpleNameExpression.class).forEach(KotlinUses::refer);
        }
        System.exit(0);
    }

    static void declare(KtNamedDeclaration declaration) {
        String kind;
        if (declaration instanceof KtNamedFunction) {
            kind = declaration.getParent() instanceof KtFile ? "function" : "method";
        } else if (declaration instanceof KtProperty || declaration instanceof KtEnumEntry || declaration instanceof KtParameter p && p.hasValOrVar()) {
            kind = declaration.getParent() instanceof KtFile ? "variable" : "field";
        } else if (declaration instanceof KtTypeAlias || declaration instanceof KtClassOrObject) {
            kind = "type";
        } else {
            return;
        }
        if (declaration.getNameIdentifier() != null && declaration.getFqName() != null) { // what is local has no such name
            emit("declaration", key(declaration), declaration.getNameIdentifier(), declaration.getName(), kind);
        }
    }

    static void refer(KtSimpleNameExpression name) {
        if (PsiTreeUtil.getParentOfType(name, KtImportDirective.class, KtPackageDirective.class) != null || name instanceof KtLabelReferenceExpression) {
            return;
        }
        // An operator, "this" and an enum's entry refer to what they do not name.
        boolean named = name.getIdentifier() != null && !(name instanceof KtEnumEntrySuperclassReferenceExpression);
        ResolvedCall<?> call = CallUtilKt.getResolvedCall(name, bindings);
        DeclarationDescriptor target = call instanceof VariableAsFunctionResolvedCall both
            ? both.getVariableCall().getResultingDescriptor() : bindings.get(BindingContext.REFERENCE_TARGET, name);
        if (named && (target == null || ErrorUtils.isError(target) || call != null && !isSound(call))) {
            emit("unresolved", name.getReferencedName(), name);
        } else if (named) {
            use(Objects.requireNonNullElse(bindings.get(BindingContext.SHORT_REFERENCE_TO_COMPANION_OBJECT, name), target), name);
        }
    }

    /** Reports whether a call compiles. An argument whose type is an error fits any overload. */
    static boolean isSound(ResolvedCall<?> call) {
        return call.getStatus().isSuccess() && call.getCall().getValueArguments().stream().map(ValueArgument::getArgumentExpression)
            .noneMatch(argument -> argument instanceof KtCallExpression && (bindings.getType(argument) == null || ErrorUtils.INSTANCE.containsErrorType(bindings.getType(argument))));
    }

    static void use(DeclarationDescriptor target, KtSimpleNameExpression name) {
        if (target instanceof TypeAliasConstructorDescriptor constructor) {
            use(constructor.getTypeAliasDescriptor(), name);
        } else if (target instanceof ConstructorDescriptor constructor) {
            use(constructor.getConstructedClass(), name);
        } else if (target instanceof SamConstructorDescriptor constructor) {
            use(constructor.getBaseDescriptorForSynthetic(), name);
        } else if (target instanceof ImportedFromObjectCallableDescriptor<?> imported) {
            use(imported.getCallableFromObject(), name);
        } else if (target instanceof CallableMemberDescriptor member && !member.getKind().isReal() || target instanceof CallableMemberDescriptor m && m.getKind() == CallableMemberDescriptor.Kind.DELEGATION) {
            ((CallableMemberDescriptor) target).getOverriddenDescriptors().forEach(inherited -> use(inherited, name));
        } else if (DescriptorToSourceUtils.descriptorToDeclaration(target.getOriginal()) instanceof KtNamedDeclaration declaration) {
            // A constructor's parameter and its property are written as one, and a name may be taken for either.
            boolean either = target instanceof ValueParameterDescriptor;
            if (either || !(target instanceof CallableMemberDescriptor member) || member.getKind() != CallableMemberDescriptor.Kind.SYNTHESIZED) {
                emit(either ? "possible" : "use", key(declaration), name);
            }
        }
    }

    static String key(KtNamedDeclaration declaration) {
        return declaration.getContainingKtFile().getVirtualFilePath() + ":" + declaration.getTextOffset();
    }

    static void emit(String fact, String key, PsiElement at, String... rest) {
        KtFile file = (KtFile) at.getContainingFile();
        long line = 1 + file.getText().substring(0, at.getTextOffset()).chars().filter(c -> c == '\n').count();
        List<String> fields = new ArrayList<>(List.of(fact, key, ROOT.relativize(Path.of(file.getVirtualFilePath())).toString().replace('\\', '/'), Long.toString(line)));
        fields.addAll(List.of(rest));
        System.out.println(String.join("\t", fields));
    }
}
